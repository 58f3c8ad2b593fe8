// A reference that is let in addresses its own order and nothing else, whatever the template.
#include "core/protocol/reference.hpp"

#include <curl/curl.h>

#include <filesystem>

#include "api/consumer/reading.hpp"
#include "config/config.hpp"
#include "core/protocol/payload.hpp"
#include "property.hpp"
#include "util/http/template.hpp"
#include "util/http/url.hpp"
#include "util/json/value.hpp"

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

std::string expand_template(const std::string& url, const std::string& reference, const std::string& id) {
  return Template::of_url(url).expand({reference, id}).value();
}

bool is_template(const std::string& url) {
  try {
    Template::of_url(url);
  } catch (const std::runtime_error&) {
    return false;
  }
  return true;
}

std::string reference_in(const std::string& body) {
  const auto read = read_payload(body, {.reference = {*JsonPointer::parse("/ref")}});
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
    const Recognition recognition{
        .config = std::make_shared<const Config>(
            Config{.resources = {{.shape = {.reference = {*JsonPointer::parse("/ref")}}}}})};
    const bool is_refused = read_path(percent_encoded(text), recognition, request).has_value();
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

TEST(Fence, IgnoresCaseAccentsAndSurroundingSpaces) {
  for_all([] {
    const std::string core = "x" + any_text({"a", "e", " ", "-", "@", "`"}, 6) + "y";
    std::string look_alike;
    for (const char c : core) {
      if (c == 'a') look_alike += any_of({"a", "A", "Ä", "a\u0308", "\uFF41"});
      if (c == 'e') look_alike += any_of({"e", "E", "é", "É"});
      if (c != 'a' && c != 'e') look_alike += c;
    }
    RC_ASSERT(fence_of({any_text({" ", "\u00A0"}, 2) + look_alike + any_text({" ", "\u3000"}, 2)}).text ==
              core);
  });
}

// The ledger stores these names.
TEST(Fence, HasTheNamesThatLedgersHold) {
  const std::vector<std::pair<std::string, std::string>> names{{"KÖLN-1", "koln-1"},
                                                               {"Zoë & Co", "zoe & co"},
                                                               {"Straße ẞ", "strasse ss"},
                                                               {"ＰＯ－１２", "po-12"},
                                                               {"ﬁ™½", "fitm1\u20442"},
                                                               {"İıI", "iii"},
                                                               {"ΟΔΌΣ ς", "οδοσ σ"},
                                                               {"ЁЙ", "еи"},
                                                               {"P\u00ADO\u200B\u200D1", "po1"},
                                                               {"\u2003a\u00A0 b\u2028", "a  b"},
                                                               {"ØÆŁ", "øæł"},
                                                               {"ｶﾞ注文", "カ注文"},
                                                               {"한", "\u1112\u1161\u11AB"},
                                                               {"PO/2026.1_'x'", "po/2026.1_'x'"}};
  for (const auto& [reference, name] : names) EXPECT_EQ(fence_of({reference}).text, name) << reference;
}

TEST(Template, KeepsAValueOneValueBetweenQuotes) {
  for_all([] {
    const std::string reference = "a" + any_text({"'", "\"", "\\", "%22", ",", "}", "é", "{id}"}, 6);
    const std::string url = expand_template(R"(http://legacy/?{"r":"{reference}"})", reference, "");
    const std::string json = percent_decoded(part_of(url, CURLUPART_QUERY));
    const auto members = JsonValue::parse(json).value().children();
    RC_ASSERT(members.size() == 1U && members[0].value.string_or_integer().value() == reference);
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
    RC_PRE(is_template(url));
    RC_ASSERT(part_of(expand_template(url, "one", "one"), CURLUPART_HOST) ==
              part_of(expand_template(url, "other", "other"), CURLUPART_HOST));
  });
}

TEST(Template, ByDefaultAddsOneSegmentAndKeepsTheQuery) {
  for_all([] {
    const std::string path = "/v1" + any_text({"/order", "/a.b"}, 2);
    const std::string query = any_of({"", "tenant=a/b", "a=1&b=?"});
    const std::string url =
        parse_config({{{"legacy-url",
                        {"http://legacy" + path + any_text({"/"}, 2) + (query.empty() ? "" : "?") + query}},
                       {"reference", {"/ref"}},
                       {"no-lookup", {"true"}}}})
            .only_resource()
            .delete_url.source();
    RC_ASSERT(part_of(expand_template(url, "PO-1", ""), CURLUPART_PATH) == path + "/PO-1");
    RC_ASSERT(part_of(expand_template(url, "PO-1", ""), CURLUPART_QUERY) == query);
  });
}

TEST(JsonMembers, EndOnlyAtAQuoteThatIsNotEscaped) {
  std::string members;
  for (const auto& [name, value] :
       JsonValue::parse(R"({"":"","a":"\\","b":"\",\"c\":\\\"","d":"\\\\"})").value().children())
    members += name + "=" + value.string_or_integer().value() + " ";
  EXPECT_EQ(members, R"(= a=\ b=","c":\" d=\\ )");
}

}  // namespace
}  // namespace order_proxy::test
