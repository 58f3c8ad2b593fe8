// The real binary in front of legacies that are no JSON collection. styles.py plays them.
#include <fmt/format.h>

#include "support/docs.hpp"
#include "support/operator.hpp"

namespace order_proxy::test {
namespace {

constexpr const char* kRpc = R"(
legacy-url = "HOST/rpc"
reference = ["/params/store", "/params/number"]
accepts-duplicates = true
legacy-id = "/result"
lookup-url = "HOST/rpc"
lookup-items = "/result"
lookup-id = "/id"
lookup-reference = ["/store", "/number"]
delete-url = "HOST/rpc"
[lookup]
method = "POST"
body = '{"method": "search", "params": {"store": "{reference.1}", "number": "{reference.2}"}}'
[delete]
method = "POST"
body = '{"method": "delete", "params": {"id": {id}, "rev": "{record:/rev}"}}'
answers = [{ contains = "no such record", means = "absent" }]
)";

constexpr const char* kSoap = R"(
legacy-url = "HOST/soap"
format = "xml"
reference = "/Envelope/Body/Create/number"
legacy-id = "/Envelope/Body/Created/id"
lookup-url = "HOST/soap"
lookup-items = "/Envelope/Body/Found/order"
lookup-id = "/@id"
lookup-reference = "/number"
delete-url = "HOST/soap"
[lookup]
method = "POST"
headers = { SOAPAction = "Find" }
body = '<Envelope><Body><Find><number>{reference}</number></Find></Body></Envelope>'
[delete]
method = "POST"
headers = { SOAPAction = "Cancel" }
body = '<Envelope><Body><Cancel><id>{id}</id></Cancel></Body></Envelope>'
)";

constexpr const char* kDocuments = R"(
legacy-url = "HOST/docs/{reference}"
reference = "/number"
lookup-url = "HOST/docs/{reference}"
delete-url = "HOST/docs/{reference}?rev={record:/rev}"
[create]
method = "PUT"
)";

Order sale(const std::string& store, const std::string& number) {
  return {.body =
              fmt::format(R"({{"method":"create","params":{{"store":"{}","number":"{}"}}}})", store, number)};
}

Order soap_order(const std::string& number) {
  return {.headers = {{"Content-Type", "text/xml"}, {"SOAPAction", "Create"}},
          .body = "<Envelope><Body><Create><number>" + number + "</number></Create></Body></Envelope>"};
}

class Styles : public Rig {
 protected:
  void start(const std::string& toml) {
    ASSERT_TRUE(eventually([&] { return call(port.number(), {.target = "/state"}).status == 200; }))
        << book.err();
    config = proxy.folder().write("style.toml", replaced(toml, "HOST", "http://" + port.address()));
    proxy.unset("legacy-url").unset("reference").start({{"config", config}});
  }

  /// The id and the reference of each order at the legacy.
  std::string orders() const {
    std::string text;
    for (const Json& order : call(port.number(), {.target = "/state"}).json()["orders"].items())
      text += (text.empty() ? "" : ", ") + order.text();
    return text;
  }

  Output as_operator(Words words) const {
    words.insert(words.end(), {"--config", config, "--header",
                               "@" + proxy.folder().write("key", std::string("X-Api-Key: ") + kAcme)});
    return proxy.ledger(words);
  }

  ReservedPort port;
  Process book{
      Command{{"python3", in_checkout("tests/outbound/styles/styles.py"), std::to_string(port.number())}}};
  std::string config;
};

TEST_F(Styles, JsonRpcRemovesAFailedOrderByItsRevisionAndSparesTheOtherStores) {
  start(kRpc);
  EXPECT_EQ(proxy.post(sale("Berlin", "1")).json()["result"], 1);
  EXPECT_EQ(proxy.post(sale("Paris", "1")).json()["result"], 2);
  EXPECT_EQ(proxy.persist(sale("Paris", "2/FAILS")).json()["result"], 4);
  EXPECT_EQ(orders(), "1 Berlin1, 2 Paris1, 4 Paris2/FAILS");
  proxy.cancel("Paris/1");
  EXPECT_EQ(proxy.await("Paris/1", "compensated"), "compensated");
  EXPECT_EQ(orders(), "1 Berlin1, 4 Paris2/FAILS");
}

TEST_F(Styles, AnErrorBesideAnEmptyListClearsNoOrderAndBearsOutNoVerdict) {
  start(kRpc);
  ASSERT_EQ(proxy.post(sale("Berlin", "1")).status, 200);
  const Words gone{"resolve", "Berlin/1", "--gone", "--reason", "x"};
  EXPECT_TRUE(ends(as_operator(gone), 1, "the lookup still finds the order"));
  call(port.number(), {"POST", "/lock"});
  const Reply refused = proxy.post(sale("Berlin", "2"));
  EXPECT_EQ(refused.outcome(), "503 not-sent");
  EXPECT_TRUE(contains(refused.body, "reports an error"));
  EXPECT_TRUE(ends(as_operator(gone), 1, "could not be checked"));
  EXPECT_EQ(orders(), "1 Berlin1");
  call(port.number(), {"POST", "/unlock"});
  EXPECT_EQ(proxy.persist(sale("Berlin", "2")).status, 200);
}

TEST_F(Styles, ALiveReconciliationAsksByEveryPartOfAReference) {
  start(kRpc);
  for (const char* store : {"Berlin", "Paris"}) ASSERT_EQ(proxy.post(sale(store, "1")).status, 200);
  call(port.number(), {"POST", "/rpc", {}, R"({"method":"delete","params":{"store":"Paris"}})"});
  const Output output = as_operator({"reconcile", "--live"});
  EXPECT_TRUE(ends(output, 1, "Paris/1"));
  EXPECT_FALSE(contains(output.out, "Berlin"));
}

TEST_F(Styles, SoapRemovesAFailedOrderWhateverItsReferenceHolds) {
  start(kSoap);
  EXPECT_TRUE(contains(proxy.persist(soap_order("Zoë &amp;&lt;/number>'FAILS")).body, "<o:id>2</o:id>"));
  EXPECT_EQ(orders(), "2 Zoë &</number>'FAILS");
}

TEST_F(Styles, SoapRecoversAnOrderAsAnXmlRecord) {
  start(std::string("atomic-create = true") + kSoap);
  const Reply reply = proxy.persist(soap_order("FAILS"));
  EXPECT_EQ(reply.header("Order-Recovered"), "true");
  EXPECT_EQ(reply.header("Content-Type"), "application/xml; charset=utf-8");
  for (const char* part : {"<o:order ", R"(id="1")", R"(xmlns:o="urn:shop")"})
    EXPECT_TRUE(contains(reply.body, part));
  EXPECT_EQ(orders(), "1 FAILS");
}

TEST_F(Styles, APutOverwritesNoOrderAndGoesOnlyWhereItsUrlLeads) {
  start(kDocuments);
  EXPECT_EQ(proxy.persist({.body = R"({"number":"A-FAILS"})"}).json()["id"], 2);
  EXPECT_EQ(proxy.post({.client = kGlobex, .body = R"({"number":"A-FAILS"})"}).outcome(),
            "409 reference-in-use");
  const Reply dotted = proxy.post({.body = R"({"number":"A.1"})"});
  EXPECT_EQ(dotted.outcome(), "400 invalid-request");
  EXPECT_TRUE(contains(dotted.body, "--reference-characters"));
  EXPECT_EQ(proxy.post({.body = R"({"number":"B"})", .target = "/v2/order?company=B"}).outcome(),
            "400 invalid-request");
  EXPECT_EQ(orders(), "2 A-FAILS");
}

}  // namespace
}  // namespace order_proxy::test
