#include "outbound/legacy/requests.hpp"

#include <gmock/gmock.h>

#include "described.hpp"

namespace order_proxy {
namespace {

Call call_of(Verb verb, const std::string& reference = "R", const std::string& id = "7",
             Headers headers = {}) {
  return {.verb = verb,
          .reference = {reference},
          .legacy_id = id,
          .envelope = std::make_shared<const Envelope>(Envelope{
              .query = "sig=%2F%c3", .client_keys = {{"X-Api-Key", "k"}}, .headers = std::move(headers)})};
}

std::string names_of(const Headers& headers) {
  std::string names;
  for (const Header& header : headers) names += header.name + " ";
  return names;
}

TEST(Templates, EscapeAValueForEachPairOfQuotesAroundIt) {
  const auto body = [](std::string_view text) {
    return Template::of_body(text).expand(R"(O'N"\)", "7").value_or("(none)");
  };
  EXPECT_EQ(body(R"({"r":"{reference}","id":{id}})"), R"({"r":"O'N\"\\","id":7})");
  EXPECT_EQ(body("r eq '{reference}'"), R"(r eq 'O''N"\')");
  EXPECT_EQ(body(R"({"why":"it's gone","r":"{reference}","a":"'"})"),
            R"({"why":"it's gone","r":"O'N\"\\","a":"'"})");
  EXPECT_EQ(body(R"({"where":"r eq '{reference}'"})"), R"({"where":"r eq 'O''N\"\\'"})");
  EXPECT_EQ(body(R"x({"query":"cancel(r: \"{reference}\")"})x"),
            R"x({"query":"cancel(r: \"O'N\\\"\\\\\")"})x");
  EXPECT_EQ(body(R"({"a":"b","r":{reference}})"), "(none)");
}

TEST(Templates, EncodeWhatAUrlCannotHold) {
  const auto url = [](const std::string& text) {
    return Template::of_url(text).expand("O'N &", "{reference}").value();
  };
  EXPECT_EQ(url("http://[::1]:8/o?$filter=r eq '{reference}'"),
            "http://[::1]:8/o?$filter=r%20eq%20'O%27%27N%20%26'");
  EXPECT_EQ(url("http://h/o(%27{reference}%27)"), "http://h/o(%27O%27%27N%20%26%27)");
  EXPECT_EQ(url(R"(http://h/ö?w={"r":"{id}"}&f[a]=5%&b=%2f)"),
            "http://h/%C3%B6?w=%7B%22r%22:%22%7Breference%7D%22%7D&f%5Ba%5D=5%25&b=%2f");
}

TEST(Requests, AreNotWrittenForAnIdThatCannotStandInItsPlace) {
  const Resource resource(
      described("delete-url = 'http://legacy/cancel'\n[delete]\nmethod = 'POST'\nbody = '{\"id\":{id}}'"));
  const auto request = write_request(resource, call_of(Verb::remove, "R", "-12")).value();
  EXPECT_EQ(request.method + " " + request.url + " " + *request.body,
            R"(POST http://legacy/cancel {"id":-12})");
  EXPECT_EQ(*find_header(request.headers, "Content-Type"), "application/json");
  for (const char* id : {"", "007", "-", "1.0", "1,\"all\":true", "a"})
    EXPECT_FALSE(write_request(resource, call_of(Verb::remove, "R", id))) << id;
  EXPECT_FALSE(
      write_request(described("delete-url = 'http://legacy/orders/{id}'"), call_of(Verb::remove, "R", "")));
}

TEST(Requests, KeepTheConsumersQueryByteForByte) {
  const Resource resource(described("legacy-url = 'http://legacy/orders//?t=a/b'"));
  EXPECT_EQ(write_request(resource, call_of(Verb::post))->url, "http://legacy/orders//?t=a/b&sig=%2F%c3");
  EXPECT_EQ(write_request(resource, call_of(Verb::remove))->url, "http://legacy/orders/R?t=a/b");
}

TEST(Requests, CarryOnlyTheHeadersThatAreTrueOfThem) {
  const Resource resource(described(R"(
    lookup-url = "http://legacy/find/{reference}"
    create = { key-header = "X-Key" }
    delete = { headers = { If-Match = "*", X-Reason = "purge" } })"));
  const Headers headers{{"content-type", "a"},  {"Digest", "a"},   {"Repr-Digest", "a"},
                        {"If-None-Match", "*"}, {"x-key", "mine"}, {"x-reason", "new"},
                        {"Via", "1"},           {"Via", "2"}};
  const auto names = [&](Verb verb) {
    return names_of(write_request(resource, call_of(verb, "R", "7", headers))->headers);
  };
  EXPECT_EQ(
      names(Verb::post),
      "X-Api-Key X-Key Accept-Encoding content-type Digest Repr-Digest If-None-Match x-reason Via Via ");
  EXPECT_EQ(names(Verb::lookup),
            "X-Api-Key Accept-Encoding Cache-Control x-reason Via Via User-Agent Accept ");
  EXPECT_EQ(names(Verb::remove), "X-Api-Key If-Match X-Reason Accept-Encoding Via Via User-Agent ");
  EXPECT_EQ(write_request(resource, call_of(Verb::remove))->body, nullptr);
}

TEST(Requests, OfOneAttemptShareAKeyThatLooksLikeAUuid) {
  const Resource resource(described("[create]\nkey-header = 'X-Key'"));
  const auto key = [&](OrderId order, std::uint64_t attempt) {
    Call call = call_of(Verb::post);
    call.attempt_key = {order, attempt};
    return std::string(*find_header(write_request(resource, call)->headers, "X-Key"));
  };
  EXPECT_THAT(key(1, 11),
              testing::MatchesRegex("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
  EXPECT_EQ(key(1, 11), key(1, 11));
  EXPECT_NE(key(1, 11), key(1, 12));
  EXPECT_NE(key(1, 11), key(11, 1));
}

}  // namespace
}  // namespace order_proxy
