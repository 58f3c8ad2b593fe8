// The tables [resource.NAME], and what they take from the top level.
#include <csignal>

#include "two_resources.hpp"

namespace order_proxy::test {
namespace {

class ResourceSettings : public TwoResources {
 protected:
  // Each resource's name with its deadline, as the running service has them.
  std::string deadlines() const {
    std::string text;
    for (const Json& one : call(proxy.admin_port(), {.target = "/api/status"}).json()["resources"].items())
      text += one["name"].text() + "=" + one["deadline_ms"].text() + " ";
    return text;
  }
};

TEST_F(ResourceSettings, TakeFlagsAndTopLevelTablesAsDefaults) {
  write_config(
      "[delete]\nheaders = { X-Why = 'default' }\n" + table_of("order", legacy) +
      table_of("refund", refunds, "deadline = '7s'\n[resource.refund.delete]\nheaders = { X-Why = 'own' }"));
  proxy.start();
  EXPECT_EQ(deadlines(), "order=20000 refund=7000 ");

  place({"R"});
  ASSERT_EQ(proxy.persist(as_refund({"R"})).outcome(), "201");
  EXPECT_LT(proxy.cancel("R").status, 300);
  EXPECT_LT(about_refund("DELETE", "R").status, 300);
  ASSERT_TRUE(eventually([&] { return legacy.orders().empty() && refunds.orders().empty(); }));
  EXPECT_EQ(legacy.calls("DELETE").at(0).header("X-Why"), "default");
  EXPECT_EQ(refunds.calls("DELETE").at(0).header("X-Why"), "own");
}

TEST_F(ResourceSettings, AreReloadedOneByOneButAddedOnlyByARestart) {
  proxy.start();
  const auto reload_says = [&](const std::string& words) {
    proxy.process().signal(SIGHUP);
    return has_logged(words);
  };
  configure("deadline = '9s'");
  ASSERT_TRUE(reload_says("\"reloaded\""));
  EXPECT_EQ(deadlines(), "order=20000 refund=9000 ");

  configure("reference = '/other'");
  EXPECT_TRUE(reload_says("[resource.refund] --reference changes only with a restart"));
  configure(table_of("invoice", refunds));
  EXPECT_TRUE(reload_says("a resource is added or removed only with a restart"));
  EXPECT_EQ(deadlines(), "order=20000 refund=9000 ");
}

TEST_F(ResourceSettings, AreRefusedWithTheTableAndTheCause) {
  const std::string own_url = "[resource.refund]\nlegacy-url = '" + refunds.url() + "'\n";
  for (const auto& [toml, cause] : std::vector<std::pair<std::string, std::string>>{
           {"resource = 'refund'", "resource must be tables such as [resource.order]"},
           {"[resource]\nrefund = 1", "[resource.refund] must be a table"},
           {"[resource.Refund]", "[resource.Refund] a resource's name must be a small letter"},
           {"[resource.'a/b']", "[resource.a/b] a resource's name must be"},
           {"[resource.service]", "not 'service'"},
           {"[resource.refund]\nlisten = '127.0.0.1:1'",
            "[resource.refund] listen is the same for all resources"},
           {"[resource.refund]\ncolour = 'red'", "[resource.refund] unknown setting 'colour'"},
           {"[resource.refund]\nsettle = '1s'", "[resource.refund] --settle (1s) must be at least"},
           {"[resource.refund.create]\nanswers = 1", "[resource.refund] line 2"},
           {"delete-url = '" + legacy.url() + "/by-id/{id}'\n" + own_url,
            "so it needs its own delete-url too"},
           {"lookup-url = '" + lookup_url() + "'\n" + own_url, "so it needs its own lookup-url too"},
           {"[delete]\nmethod = 'POST'\nbody = 'sale.cancel \"{id}\"'\n[resource.sale]\nonly = { '/m' = "
            "'sale' }\n"
            "[resource.refund]\nonly = { '/m' = 'refund' }",
            "[resource.refund] and [resource.sale] would send the very same DELETE"},
           {"[credential]\ncommand = 'true'\n[resource.order]\n" + own_url,
            "[resource.refund] would send the default [credential]"},
           {"compensation-headers-file = 'token'\n[resource.order]\n" + own_url, "to a second host"}}) {
    write_config(toml);
    EXPECT_TRUE(contains(proxy.refusal().err, cause));
  }
}

TEST_F(ResourceSettings, ReplaceTheDefaultCredentialWithTheirOwn) {
  write_config(
      "[credential]\ncommand = 'echo X-Api-Key: erp'\n" + table_of("order", legacy) +
      table_of("refund", refunds, "[resource.refund.credential]\ncommand = 'echo X-Api-Key: payments'"));
  proxy.start();
  place({"R"});
  place(as_refund({"R"}));
  EXPECT_EQ(legacy.calls("GET").at(0).header("X-Api-Key"), "erp");
  EXPECT_EQ(refunds.calls("GET").at(0).header("X-Api-Key"), "payments");
}

TEST_F(ResourceSettings, CannotReadTheOrdersOfAnEarlierReleaseInANewWay) {
  proxy.start();
  place({"R"});
  proxy.stop();
  // This is how an upgrade leaves the ledger.
  sqlite("UPDATE resources SET reading = NULL");
  for (const char* change : {"format = 'xml'", "reference = ['/store', '/orderRef']"}) {
    configure("", change);
    EXPECT_TRUE(contains(proxy.refusal().err, "the resource 'order' has orders of an earlier release"));
  }
  configure();
  proxy.start();
}

}  // namespace
}  // namespace order_proxy::test
