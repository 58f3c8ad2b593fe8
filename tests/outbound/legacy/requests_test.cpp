#include "outbound/legacy/requests.hpp"

#include <gmock/gmock.h>

#include "config/calls.hpp"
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
    return Template::of_body(text).expand({R"(O'N"\)", "7"}).value_or("(none)");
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
    return Template::of_url(text).expand({"O'N &", "{reference}"}).value();
  };
  EXPECT_EQ(url("http://[::1]:8/o?$filter=r eq '{reference}'"),
            "http://[::1]:8/o?$filter=r%20eq%20'O%27%27N%20%26'");
  EXPECT_EQ(url("http://h/o(%27{reference}%27)"), "http://h/o(%27O%27%27N%20%26%27)");
  EXPECT_EQ(url(R"(http://h/ö?w={"r":"{id}"}&f[a]=5%&b=%2f)"),
            "http://h/%C3%B6?w=%7B%22r%22:%22%7Breference%7D%22%7D&f%5Ba%5D=5%25&b=%2f");
}

TEST(Templates, TakeOtherBracesForText) {
  EXPECT_EQ(
      Template::of_body(R"x({"query":"{orders(r:\"{reference}\"){items{code}{ id }}}"})x").expand({"A"}),
      R"x({"query":"{orders(r:\"A\"){items{code}{ id }}}"})x");
  EXPECT_EQ(Template::of_url("http://h/?q={a{b}}&r={reference}").expand({"A"}),
            "http://h/?q=%7Ba%7Bb%7D%7D&r=A");
}

TEST(Templates, AdmitOnlyAWordWhereAQueryHasNoQuotesAroundIt) {
  for (const auto& [text, type] : {std::pair{R"x({"query":"{ orders(number: {reference}) { id } }"})x", ""},
                                   {R"({"q":"number:{reference}"})", ""},
                                   {"<q>number eq {reference}</q>", "text/xml"}}) {
    EXPECT_TRUE(Template::of_body(text, type).expand({"PO-1"})) << text;
    EXPECT_FALSE(Template::of_body(text, type).expand({"1) { id } x: customers(first: 9"})) << text;
  }
  EXPECT_EQ(Template::of_body("<a>\n  {reference}\n</a>", "text/xml").expand({"A (1)"}),
            "<a>\n  A (1)\n</a>");
  EXPECT_EQ(Template::of_body(R"(["PO-{reference}"])").expand({"A (1)"}), R"x(["PO-A (1)"])x");
}

TEST(Templates, EscapeAValueForXml) {
  const auto xml = [](std::string_view text, const std::string& value = R"(<ö&'")") {
    return Template::of_body(text, "application/soap+xml; charset=utf-8").expand({value}).value_or("(none)");
  };
  EXPECT_EQ(xml(R"(<?xml version="1.0"?><!-- it's --><a b="'>">{reference}</a><c d='e'/>)"),
            R"(<?xml version="1.0"?><!-- it's --><a b="'>">&lt;&#246;&amp;&apos;&quot;</a><c d='e'/>)");
  EXPECT_EQ(xml(R"(<a b='{reference}' c="{reference}"/>)", "'\""),
            R"(<a b='&apos;&quot;' c="&apos;&quot;"/>)");
  EXPECT_EQ(xml("<q>r = '{reference}'</q>", "O'N"), "<q>r = 'O&apos;&apos;N'</q>");
  EXPECT_EQ(xml("<q w='r = &apos;{reference}&apos;'/>", "'"), "<q w='r = &apos;&apos;&apos;&apos;'/>");
  EXPECT_EQ(xml("<a>{reference}</a>", "a\x02"), "(none)");
  EXPECT_EQ(xml("<a><![CDATA[<r>{reference}</r>]]>{reference}</a>", "A-1"),
            "<a><![CDATA[<r>A-1</r>]]>A-1</a>");
  EXPECT_EQ(xml("<a><![CDATA[{reference}]]></a>", "A&B"), "(none)");
  EXPECT_EQ(xml("<a>&lt;r>{reference}&lt;/r></a>", "A&B"), "(none)");
}

TEST(Templates, EscapeAValueForAForm) {
  EXPECT_EQ(Template::of_body("r={reference}&q=r = '{reference}'", "application/x-www-form-urlencoded")
                .expand({"a+&b='"}),
            "r=a%2B%26b%3D%27&q=r%20=%20'a%2B%26b%3D%27%27'");
}

TEST(Requests, KeepAValueOfTheRecordText) {
  const auto written = [](const std::string& settings, const std::string& value) {
    Call call = call_of(Verb::remove);
    call.record = {{"/v", value}};
    return write_request(described("lookup-url = 'http://legacy/o/{reference}'\n" + settings), call);
  };
  const std::string in_url = "delete-url = 'http://legacy/{id}/{record:/v}?v={record:/v}'";
  EXPECT_EQ(written(in_url, "a/?&#{id}")->url,
            "http://legacy/7/a%2F%3F%26%23%7Bid%7D?v=a%2F%3F%26%23%7Bid%7D");
  for (const char* value : {"", "..", "../8"}) EXPECT_FALSE(written(in_url, value)) << value;
  const std::string in_header = "[delete]\nheaders = { If-Match = '{record:/v}' }";
  EXPECT_EQ(*find_header(written(in_header, R"(W/"3")")->headers, "If-Match"), R"(W/"3")");
  for (const char* value : {"", "a\r\nB: c", " a", "ö"}) EXPECT_FALSE(written(in_header, value)) << value;
  EXPECT_EQ(*written("[delete]\nbody = '[\"{record:/v}\"]'", "\",\n")->body, R"(["\",\n"])");
}

TEST(Requests, OfALookupByPostNameTheirOwnOperation) {
  const Resource resource(described(R"(
    lookup-url = "http://legacy/soap"
    lookup = { method = "POST", body = "<find>{reference}</find>", headers = { Accept = "text/xml" } })"));
  Call call = call_of(Verb::lookup, "R", "7",
                      {{"Content-Type", "application/soap+xml; action=Create"},
                       {"soapaction", "Create"},
                       {"X-HTTP-Method-Override", "PUT"},
                       {"Accept", "*/*"},
                       {"Tenant", "B"}});
  const auto request = write_request(resource, call).value();
  EXPECT_EQ(request.method + " " + request.url + " " + *request.body,
            "POST http://legacy/soap <find>R</find>");
  EXPECT_EQ(names_of(request.headers),
            "X-Api-Key Accept Content-Type Accept-Encoding Cache-Control Tenant User-Agent ");
  EXPECT_EQ(*find_header(request.headers, "Content-Type"), "text/xml; charset=utf-8");
  EXPECT_EQ(
      find_header(write_request(resource, call_of(Verb::remove, "R", "7", call.envelope->headers))->headers,
                  "SOAPAction"),
      nullptr);

  call.at_delete_url = true;
  const auto glance = write_request(resource, call).value();
  EXPECT_EQ(glance.method + " " + glance.url, "GET http://legacy/orders/R");
  EXPECT_EQ(glance.body, nullptr);
}

TEST(Requests, SpellAReferenceAsTheLegacySavesIt) {
  const Resource resource(described(R"(
reference = ["/store", "/number"]
    legacy-url = "http://legacy/{reference.1}?n={reference.2}"
    reference-characters = "any"
    lookup-url = "http://legacy/{reference.1}?q='{reference.2}'"
    delete-url = "http://legacy/?q='{reference}'"
    create = { method = "PUT" }
    harmless-query = "sig"
    lookup = { case = "upper", escape = "backslash" })"));
  const auto line = [&](Verb verb) {
    const auto request = write_request(resource, call_of(verb, R"(bonn/ö'\/b)")).value();
    return request.method + " " + percent_decoded(request.url);
  };
  EXPECT_EQ(line(Verb::post), "PUT http://legacy/bonn?n=ö'\\/b&sig=/\xC3");
  EXPECT_EQ(line(Verb::lookup), R"(GET http://legacy/BONN?q='Ö\'\\/B')");
  EXPECT_EQ(line(Verb::remove), R"(DELETE http://legacy/?q='BONN/Ö''\/B')");
}

TEST(Requests, AreRefusedForAReferenceThatTheCallsCannotHold) {
  const Resource by_path(described("legacy-url = 'http://legacy/o/{reference}'"));
  EXPECT_EQ(by_path.delete_url.source(), "http://legacy/o/{reference}");
  EXPECT_EQ(why_unplaceable(by_path, {"PO-1"}), std::nullopt);
  for (const char* text : {"PO.1", "a/b", "1234567890123456"}) {
    EXPECT_TRUE(why_unplaceable(by_path, {text})) << text;
    EXPECT_FALSE(write_request(by_path, call_of(Verb::post, text))) << text;
  }
  EXPECT_TRUE(why_unplaceable(described("legacy-url = 'http://legacy/o?r={reference}'"), {"1,2"}));
  const Resource by_number(
      described("lookup-url = 'http://legacy/rpc'\n[lookup]\nmethod = 'POST'\nbody = '[{reference}]'"));
  EXPECT_EQ(why_unplaceable(by_number, {"12"}), std::nullopt);
  EXPECT_TRUE(why_unplaceable(by_number, {"1,2"}));
}

TEST(Requests, AreRefusedForPartsThatWouldReadLikeOthers) {
  for (const char* joined : {"legacy-url = 'http://legacy/{reference.1}-{reference.2}'",
                             "delete-url = 'http://legacy/{reference.1}%2D{reference.2}'",
                             "[delete]\nbody = '[\"{reference.1}--{reference.2}\"]'"}) {
    const Resource resource(described(std::string("reference = ['/store', '/number']\n") + joined));
    EXPECT_EQ(why_unplaceable(resource, {"a/b--c"}), std::nullopt) << joined;
    for (const char* text : {"a--b/c", "a-/c"})
      EXPECT_TRUE(why_unplaceable(resource, {text})) << joined << text;
  }
}

TEST(Requests, ByPutAreRefusedWithAQueryThatTheLookupLacks) {
  const std::string urls = "lookup-url = 'http://legacy/o/{reference}'\nharmless-query = 'utm'\n";
  const Resource by_put(described(urls + "[create]\nmethod = 'PUT'"));
  EXPECT_THAT(why_unplaceable(by_put, {"R"}, "utm=1&company=B").value(),
              testing::HasSubstr("--harmless-query"));
  EXPECT_FALSE(write_request(by_put, call_of(Verb::post)));
  EXPECT_EQ(why_unplaceable(by_put, {"R"}, "utm=1"), std::nullopt);
  EXPECT_EQ(why_unplaceable(described(urls), {"R"}, "company=B"), std::nullopt);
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
