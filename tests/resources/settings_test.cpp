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
           {"lookup-url = '" + lookup_url() + "'\n" + own_url, "so it needs its own lookup-url too"}}) {
    write_config(toml);
    EXPECT_TRUE(contains(proxy.refusal().err, cause));
  }
}

}  // namespace
}  // namespace order_proxy::test
