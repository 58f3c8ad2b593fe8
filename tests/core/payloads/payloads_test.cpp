#include <gtest/gtest.h>

#include "reading.hpp"
#include "util/crypto/digest.hpp"

namespace order_proxy::test {
namespace {

using namespace std::string_literals;

const OrderShape kXmlOrder = shape_of(BodyFormat::xml, {"/o/r"});
const OrderShape kFormOrder = shape_of(BodyFormat::form, {"/r"});

testing::AssertionResult is_refused(const std::string& body, const OrderShape& shape, std::string_view words,
                                    std::string_view type = "") {
  const auto read = read_payload(body, shape, type);
  const auto* bad = std::get_if<BadPayload>(&read);
  if (bad != nullptr && bad->reason.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << body.substr(0, 100) << ": "
                                     << (bad != nullptr ? bad->reason : "taken");
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

// Digests of these forms are in the ledger. A name is the BLAKE2b digest of its namespace, or 16 zeros for
// none, and then its local part.
TEST(StoredForm, OfXml) {
  const std::string none(16, '\0');
  const std::string urn = "\xaf\xe6\xcc\x64\x36\x2e\x74\x8b\x2a\xe2\x5f\xbe\x23\x33\xa1\xa3"s;
  EXPECT_EQ(payload_in("<p:o xmlns:p='urn:x' p:b='2' a='1'>\n <r>7</r>t&amp;<e/></p:o>", kXmlOrder).canonical,
            "[s17:" + urn + "o{s17:" + none + "as1:1s17:" + urn + "bs1:2}[s17:" + none +
                "r{}s1:7]s2:t&[s17:" + none + "e{}]]");
  // A text of more than 512 bytes stands as `h` and its digest, and a longer element as `#` and its digest.
  EXPECT_EQ(
      to_hex(payload_in("<o><r>7</r><t>" + std::string(513, 'x') + "</t>" + repeated("<e/>", 30) + "</o>",
                        kXmlOrder)
                 .canonical),
      "2392be9bba584dfa1c501e74b1483a831f05952ddb144aa6b6a2b8e9f12bb0dc56");
}

TEST(StoredForm, OfAForm) {
  EXPECT_EQ(payload_in("r=7&l[][b]=x+y&a=2&l%5B%5D[a]&a=1", kFormOrder).canonical,
            "{s1:as0:s1:2s1:as0:s1:1s1:ls5:[][b]s3:x ys1:ls5:[][a]s0:s1:rs0:s1:7}");
}

TEST(Xml, IsRefusedWhereParsersDisagree) {
  for (const auto& [body, words] : std::vector<std::pair<std::string, std::string>>{
           {"<!DOCTYPE o><o><r>7</r></o>", "DOCTYPE"},
           {"<o><r>&x;</r></o>", "'&'"},
           {"<o><r>7&#0;8</r></o>", "'&'"},
           {"<o a='&#xD800;'><r>7</r></o>", "'&'"},
           {"<o><r>&#4294967361;</r></o>", "'&'"},
           {"<o a='<!--'><r>7</r></o>", "'<'"},
           {"<o><r>7</r>]]></o>", "']]>'"},
           {"<o><r>7</r></o>\0<o/>"s, "control character"},
           {"<o><r>7</r></o><o/>", "one element"},
           {"<o><r>7</r></o>x", "one element"},
           {"", "one element"},
           {"<o><r>7</r>", "not XML"},
           {"<o a='1' a='2'><r>7</r></o>", "attribute occurs twice"},
           {"<o xmlns:p='u' xmlns:q='u' p:a='1' q:a='2'><r>7</r></o>", "attribute occurs twice"},
           {"<o><r xmlns:p='u'>7</r><p:e/></o>", "prefix"},
           {"<o><r>7</r><p:r xmlns:p='u'>8</p:r></o>", "on the way to /o/r occurs twice"},
           {"<o><r>7<b/></r></o>", "is not text"},
           {"<o><r/></o>", "is empty"},
           {"<o><r>\xE9</r></o>", "encoding"},
           {"<?xml version='1.0' encoding='klingon'?><o><r>7</r></o>", "encoding"},
       }) {
    EXPECT_TRUE(is_refused(body, kXmlOrder, words));
  }
  EXPECT_TRUE(is_refused("<?xml version='1.0' encoding='UTF-8'?><o><r>é</r></o>", kXmlOrder, "contradicts",
                         "text/xml; charset=latin1"));
}

TEST(Xml, IsTakenUpToItsLimits) {
  const auto order = [](const std::string& content) { return "<o><r>7</r>" + content + "</o>"; };
  const auto nested = [&](std::size_t depth) {
    return order(repeated("<a>", depth - 1) + repeated("</a>", depth - 1));
  };
  EXPECT_EQ(payload_in(nested(128), kXmlOrder).reference.text, "7");
  EXPECT_TRUE(is_refused(nested(129), kXmlOrder, "more than 128 deep"));
  EXPECT_EQ(payload_in(order(repeated("<!---->", 399'998)), kXmlOrder).reference.text, "7");
  EXPECT_TRUE(is_refused(order(repeated("<a b=''/>", 199'999) + "<a/>"), kXmlOrder, "more than 400000"));
  std::string element = "<e";
  for (int n = 0; n < 1000; ++n) element += " a" + std::to_string(n) + "=''";
  EXPECT_EQ(payload_in(order(element + "/>"), kXmlOrder).reference.text, "7");
  EXPECT_TRUE(is_refused(order(element + " b=''/>"), kXmlOrder, "more than 1000 attributes"));
}

TEST(Xml, IsReadInTheEncodingThatItDeclares) {
  const auto reference = [](const std::string& encoding, const std::string& text) {
    return payload_in("<?xml version=\"1.0\" encoding = \"" + encoding + "\"?><o><r>" + text + "</r></o>",
                      kXmlOrder)
        .reference.text;
  };
  EXPECT_EQ(reference("windows-1252", "\x80"), "€");
  EXPECT_EQ(reference("ISO-8859-1", "\xC3\xA9"), "Ã©");
  EXPECT_EQ(reference("Shift_JIS", "\x92\x8D"), "注");
  EXPECT_EQ(reference("utf-16", "é"), "é");
}

TEST(Xml, NamesATypeByItsNamespace) {
  const auto canonical = [](const std::string& prefix, const std::string& uri) {
    return payload_in("<o xmlns:i='http://www.w3.org/2001/XMLSchema-instance' xmlns:" + prefix + "='" + uri +
                          "' i:type='" + prefix + ":Rush'><r>7</r></o>",
                      kXmlOrder)
        .canonical;
  };
  EXPECT_EQ(canonical("ns1", "urn:a"), canonical("ns2", "urn:a"));
  EXPECT_NE(canonical("ns1", "urn:a"), canonical("ns1", "urn:b"));
}

TEST(Form, IsReadInItsCharsetOrRefused) {
  const std::string type = "application/x-www-form-urlencoded; charset=";
  EXPECT_EQ(payload_in("r=Zo%EB", kFormOrder, type + "ISO-8859-1").canonical,
            payload_in("r=Zo%C3%AB", kFormOrder).canonical);
  EXPECT_EQ(payload_in("r=Ha", kFormOrder, type + "windows-1258").reference.text, "Ha");
  EXPECT_TRUE(is_refused("r=Zo%EB", kFormOrder, "is not UTF-8"));
  EXPECT_TRUE(is_refused("r=7&a=%FF", kFormOrder, "not text of the charset", type + "us-ascii"));
  EXPECT_TRUE(is_refused("r=7", kFormOrder, "unknown", type + "klingon"));
  EXPECT_TRUE(is_refused("r=7&%72=8", kFormOrder, "occurs twice"));
  EXPECT_TRUE(is_refused("--b&r=7&", kFormOrder, "must be a form", "multipart/form-data; boundary=b"));
  EXPECT_TRUE(is_refused("r=7" + repeated("&a", 400'000), kFormOrder, "more than 400000 fields"));
}

TEST(Ignoring, LeavesOutWhatThePointersNameAndNothingElse) {
  const auto json = [](const std::string& members) {
    return payload_in(R"({"r":7,)" + members + "}", shape_of(BodyFormat::json, {"/r"}, {"/m/t", "/l/1"}))
        .canonical;
  };
  EXPECT_EQ(json(R"("m":{"t":{"a":[1]},"u":1},"l":[1,[2],3])"), json(R"("m":{"u":1},"l":[1,null,3])"));
  EXPECT_NE(json(R"("m":{"t":1,"u":1})"), json(R"("m":{"t":1,"u":2})"));
  EXPECT_NE(json(R"("t":1)"), json(R"("t":2)"));
  EXPECT_NE(json(R"("l":[1,2,3])"), json(R"("l":[1,2,4])"));

  const auto xml = [](const std::string& lines) {
    return payload_in("<o><r>7</r>" + lines + "</o>", shape_of(BodyFormat::xml, {"/o/r"}, {"/o/l/@t"}))
        .canonical;
  };
  EXPECT_EQ(xml("<l t='1'/><l t='2'/>"), xml("<l/><l t='3'/>"));
  EXPECT_NE(xml("<l><t>1</t></l>"), xml("<l><t>2</t></l>"));
}

TEST(Parts, AreEachFoldedAndCheckedByThemselves) {
  OrderShape shape = shape_of(BodyFormat::form, {"/s", "/n"});
  const auto reference = [&](const std::string& body) { return payload_in(body, shape).reference; };
  EXPECT_EQ(protocol::fence_of(reference("s=K%C3%B6ln++&n=+7")), protocol::fence_of(reference("s=koln&n=7")));
  EXPECT_NE(protocol::fence_of({"a / b"}), protocol::fence_of({"a/b"}));

  const Policy policy{.parts_in_paths = {1, 2}};
  EXPECT_TRUE(protocol::is_addressable_in_path(reference("s=12345678&n=12345678"), policy));
  EXPECT_FALSE(protocol::is_addressable_in_path(reference("s=B&n=1234567812345678"), policy));
  EXPECT_FALSE(protocol::is_addressable_in_path(reference("s=B&n=7/A"), policy));

  EXPECT_TRUE(is_refused("s=+&n=7", shape, "at /s is empty"));
  EXPECT_TRUE(is_refused("s=B&n=..", shape, "at /n is or holds the path segment"));
  EXPECT_TRUE(is_refused("s=" + std::string(200, 'x') + "&n=" + std::string(55, '7'), shape, "together"));
  shape.reference_length = 3;
  EXPECT_EQ(reference("s=abc&n=123").text, "abc/123");
  EXPECT_TRUE(is_refused("s=abc&n=1234", shape, "at /n is longer than --reference-length"));
}

}  // namespace
}  // namespace order_proxy::test
