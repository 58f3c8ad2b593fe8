// A reference that is let in addresses its own order and nothing else, whatever the template.
#include "core/protocol/reference.hpp"

#include <curl/curl.h>

#include <filesystem>

#include "api/consumer/reading.hpp"
#include "core/protocol/payload.hpp"
#include "property.hpp"
#include "util/http/url.hpp"
#include "util/http/url_template.hpp"

namespace order_proxy::test {
namespace {

using protocol::fence_of;
using protocol::flaw_of_reference;

std::string any_attempt() {
  return any_text(
      {"a", "B", "7", ".", "..", "/", "/", " ", "%",    "%2e",         "%2F", "?",
       "#", "&", "=", "+", "@",  ";", "é", "É", "{id}", "{reference}", "\n",  std::string(1, '\0')},
      5);
}

std::string any_reference() {
  const std::string text = any_attempt();
  RC_PRE(!flaw_of_reference(text));
  return text;
}

/// As libcurl, which sends the call, reads the URL.
std::string part_of(const std::string& url, CURLUPart which) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  RC_ASSERT(curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK);
  char* part = nullptr;
  curl_url_get(parsed.get(), which, &part, 0);
  const std::unique_ptr<char, void (*)(void*)> owner(part, curl_free);
  return part != nullptr ? part : "";
}

std::string reference_in(const std::string& body) {
  const auto read = read_payload(body, *JsonPointer::parse("/ref"));
  const auto* payload = std::get_if<Payload>(&read);
  return payload != nullptr ? payload->reference.text : "(refused)";
}

TEST(Reference, StaysItselfAtALegacyThatDecodesAndThenNormalisesThePath) {
  for_all([] {
    const std::string reference = any_reference();
    const std::string url = expand_template("http://legacy/order/{reference}", reference, "");
    const std::filesystem::path path = percent_decoded(part_of(url, CURLUPART_PATH));
    RC_ASSERT(path.lexically_normal() == std::filesystem::path("/order/" + reference));
    RC_ASSERT(path.has_filename() && !trimmed(reference).empty());
  });
}

TEST(Reference, IsLetInUpTo255BytesUnlessItHoldsAControlCharacter) {
  for_all([] {
    std::string text = "a" + any_text({"a", " ", "-", "é", "a/b", "a.b", std::string(60, 'x')}, 30);
    RC_ASSERT(flaw_of_reference(text).has_value() == (text.size() > 255));
    text.insert(any_below(2), any_of({"\t", "\r", "\x1b", "\x7f", "\u0085", std::string(1, '\0')}));
    RC_ASSERT(flaw_of_reference(text).has_value());
  });
}

TEST(Reference, IsTheSameInAPathAsInABody) {
  for_all([] {
    const std::string text = any_attempt();
    Request request;
    const bool is_refused = read_path(percent_encoded(text), request).has_value();
    RC_ASSERT((is_refused ? "(refused)" : request.reference.text) ==
              reference_in(R"({"ref":")" + text + "\"}"));
  });
}

TEST(Reference, MayBeAnIntegerOfAnyLength) {
  for_all([] {
    const std::string digits = any_of({"1", "-9"}) + any_text({"0", "7", "1234567890"}, 25);
    RC_ASSERT(reference_in(R"({"ref":)" + digits + "}") == digits);
    RC_ASSERT(reference_in(R"({"ref":")" + digits + "\"}") == digits);
  });
}

TEST(Fence, IgnoresAsciiCaseAndSurroundingSpacesAndNothingElse) {
  for_all([] {
    const std::string core = "x" + any_text({"a", "z", " ", "-", "é", "É", "@", "`"}, 4) + "y";
    std::string look_alike = core;
    for (char& c : look_alike) c = c >= 'a' && c <= 'z' && any_below(2) == 0 ? static_cast<char>(c - 32) : c;
    RC_ASSERT(fence_of({any_text({" "}, 2) + look_alike + any_text({" "}, 2)}).text == core);
  });
}

TEST(Template, PutsEachValueInItsPlaceAndNowhereElse) {
  for_all([] {
    const std::string reference = any_reference();
    const std::string id = any_reference();
    const std::string url =
        expand_template("https://legacy/v1/{id}/purge?ref={reference}&hard=1", reference, id);
    const std::string path = part_of(url, CURLUPART_PATH);
    const std::string query = part_of(url, CURLUPART_QUERY);
    RC_ASSERT(part_of(url, CURLUPART_HOST) == "legacy" && part_of(url, CURLUPART_FRAGMENT).empty());
    RC_ASSERT(std::ranges::count(path, '/') == 3 && percent_decoded(path) == "/v1/" + id + "/purge");
    RC_ASSERT(std::ranges::count(query, '&') == 1 && query.find('+') == std::string::npos);
    RC_ASSERT(percent_decoded(query) == "ref=" + reference + "&hard=1");
  });
}

TEST(Template, ThatIsAcceptedLetsNoValueChooseTheHost) {
  for_all([] {
    const std::string url = "http://legacy" +
                            any_text({"/", "/", "?", ":80", ".", "@", "a", "{reference}", "{id}"}, 3) +
                            "{reference}";
    RC_PRE(!flaw_of_template(url, true));
    RC_ASSERT(part_of(expand_template(url, "one", "one"), CURLUPART_HOST) ==
              part_of(expand_template(url, "other", "other"), CURLUPART_HOST));
  });
}

TEST(Template, ByDefaultAddsOneSegmentAndKeepsTheQuery) {
  for_all([] {
    const std::string path = "/v1" + any_text({"/order", "/a.b"}, 2);
    const std::string query = any_of({"", "tenant=a/b", "a=1&b=?"});
    const std::string url =
        default_delete_url(with_query("http://legacy" + path + any_text({"/"}, 2), query));
    RC_ASSERT(!flaw_of_template(url, false).has_value());
    RC_ASSERT(part_of(expand_template(url, "PO-1", ""), CURLUPART_PATH) == path + "/PO-1");
    RC_ASSERT(part_of(expand_template(url, "PO-1", ""), CURLUPART_QUERY) == query);
  });
}

}  // namespace
}  // namespace order_proxy::test
