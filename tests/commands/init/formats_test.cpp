// `init` and `check` for legacies that are no plain JSON collection.
#include "fixture.hpp"

namespace order_proxy::test {
namespace {

TEST_F(Init, TakesAnXmlSampleAndReadsXmlAnswers) {
  start({"query", "xml", "soft-delete"});
  sample = "<order><orderRef>PO-1</orderRef><quantity>2</quantity></order>";
  reference = {"/order/orderRef"};
  expect_settings({R"(format = "xml")", R"(legacy-id = "/order/id")", R"(lookup-items = "/orders/order")",
                   R"(lookup-reference = "/orderRef")", R"(lookup-id = "/id")",
                   R"({ "/status" = "cancelled" })"});
}

TEST_F(Init, TakesAFormSample) {
  start({"query"});
  sample = "order%5BorderRef%5D=PO-1&order%5Bquantity%5D=2\n";
  reference = {"/order[orderRef]"};
  expect_settings({R"(format = "form")", "?orderRef={reference}", R"(lookup-reference = "/orderRef")"});
}

TEST_F(Init, TakesAReferenceOfSeveralFields) {
  start({"query"});
  sample = R"({"store": "north", "orderRef": "PO-1"})";
  reference = {"/store", "/orderRef"};
  expect_settings({R"(reference = ["/store","/orderRef"])", "?store={reference.1}&orderRef={reference.2}"});
}

TEST_F(Init, TakesALookupByPostAndKeepsOnlyAndTheCredential) {
  start({"checks-key"});
  sample = R"({"method": "create", "orderRef": "PO-1", "quantity": 2})";
  expect_settings({R"(only = { "/method" = "create" })", R"(method = "POST")", R"(lookup-items = "/")",
                   R"(command = "echo X-Api-Key: service")", "/orders/{id}"},
                  given("only = { '/method' = 'create' }\nlookup-url = '" + url() + R"('
[lookup]
method = "POST"
body = '{"method": "find", "text": "{reference}"}'
[credential]
command = "echo X-Api-Key: service")"));
}

TEST_F(Init, SendsNoPostToAGuess) {
  start({"query"});
  EXPECT_TRUE(ends(init(given("[lookup]\nmethod = 'POST'\nbody = '{\"text\": \"{reference}\"}'")), 2,
                   "--lookup-url"));
  EXPECT_EQ(state()["posted"].dump(), "[]");
}

TEST_F(Init, TakesAPutAndADeleteWithARevision) {
  start({"by-reference", "overwrites", "revisions"});
  url_ending = "/{reference}";
  Words more = given("[create]\nmethod = 'PUT'");
  more.insert(more.end(), {"--delete-url", url() + "/{reference}?rev={record:/revision}"});
  expect_settings({"lookup-url = \"" + url() + "/{reference}\"", R"(method = "PUT")"}, more);
}

TEST_F(Init, WritesTheTableOfAResourceThatCheckPicksFromOthers) {
  start({"query", "delete-202"});
  const std::string toml =
      expect_settings({"\n[resource.refund]\n", "\n[resource.refund.delete]\n"}, {"--resource", "refund"});
  const std::string both =
      toml + "[resource.order]\nlegacy-url = '" + url() + "/none'\nreference = '/r'\nno-lookup = true\n";
  EXPECT_TRUE(ends(check(both, {"--resource", "refund"}), 0, "The settings fit"));
  EXPECT_TRUE(ends(check(both), 2, "name one with --resource"));
  EXPECT_TRUE(ends(check(both, {"--resource", "invoice"}), 2, "no resource 'invoice'"));
}

}  // namespace
}  // namespace order_proxy::test
