// docs/getting-started.md and docs/recipes.md, run as they are printed but for their ports.
#include "frameworks/back_end.hpp"
#include "support/docs.hpp"
#include "support/tokens.hpp"

namespace order_proxy::test {
namespace {

TEST(GettingStarted, LeadsToAReconciledBatch) {
  const BackEnd back_end("django");
  const ReservedPort port;
  const ReservedPort admin_port;
  const TempFolder folder;
  const auto command = [&](std::string script) {
    script =
        replaced(replaced(script, "127.0.0.1:8000", back_end.address()), "127.0.0.1:8080", port.address());
    return Command{.words = {"bash", "-euo", "pipefail", "-c", script},
                   .environment = {{"PATH", built("") + ":" + std::getenv("PATH")},
                                   {"ORDER_PROXY_LISTEN", port.address()},
                                   {"ORDER_PROXY_ADMIN_LISTEN", admin_port.address()}},
                   .folder = folder.path()};
  };

  // The first two blocks build the program and start the back end, which has been done.
  const Words blocks = code_blocks("docs/getting-started.md", "sh");
  std::optional<Process> service;
  std::string said;
  for (std::size_t n = 2; n < blocks.size(); ++n) {
    if (blocks[n].starts_with("order-proxy serve")) {
      service.emplace(command("exec " + blocks[n]));
      ASSERT_TRUE(eventually([&] { return call(port.number(), {.target = "/readyz"}).status == 200; }))
          << service->err();
    } else {
      const Output output = run(command(blocks[n]), 2min);
      ASSERT_EQ(output.status, 0) << blocks[n] << output;
      said += output.out + output.err;
    }
  }
  EXPECT_EQ(back_end.references().size(), 101);
  for (const char* words : {"Idempotent-Replayed: true", "100 placed", "PO-7 is confirmed"})
    EXPECT_TRUE(contains(said, words));
}

class Recipe : public TokenRig {
 protected:
  /// The client must outlast a failure, a lost answer whose window must close, a restart of the proxy,
  /// and the end of its token.
  void expect_order_to_be_placed(const Words& interpreter, const std::string& script) {
    proxy.set(verifying()).start({{"deadline", "1s"}, {"settle", "3s"}, {"lookup-url", lookup_url()}});
    legacy.script("POST", "PO-1234", {.status = 500});
    legacy.script("POST", "PO-1234", {.refuse = 429});
    legacy.script("POST", "PO-1234", {.after = kHeld});
    Process client({.words = interpreter,
                    .environment = {{"PROXY", proxy.url()}, {"TOKEN_FILE", rotate_token()}},
                    .input = script,
                    .folder = in_checkout("build/npm")});
    ASSERT_TRUE(arrives("POST", "PO-1234", 3)) << client.err();
    proxy.kill();
    rotate_token();
    proxy.start();
    const Output output = client.wait(2min);
    EXPECT_EQ(output.status, 0) << output;
    EXPECT_EQ(output.out, legacy.id_of("PO-1234").value_or("no order") + "\n");
  }

  const Words node{"node", "--input-type=module"};
};

TEST_F(Recipe, ForAxiosRetry) {
  expect_order_to_be_placed(node, code_blocks("docs/recipes.md", "js").at(0));
}

TEST_F(Recipe, ForGot) {
  expect_order_to_be_placed(node, code_blocks("docs/recipes.md", "js").at(1));
}

TEST_F(Recipe, ForUrllib3) {
  expect_order_to_be_placed({"/usr/bin/python3"}, code_block("docs/recipes.md", "python"));
}

TEST_F(Recipe, ForNginxSendsOnlyTheCreationOfOrdersToTheProxy) {
  proxy.start({{"harmless-query", "note"}});
  const ReservedPort port;
  std::string site =
      replaced(code_block("docs/recipes.md", "nginx"), "listen 80", "listen " + port.address());
  site = replaced(site, "127.0.0.1:8080", "127.0.0.1:" + std::to_string(proxy.port()));
  site = replaced(site, "legacy.example:8081", "127.0.0.1:" + std::to_string(legacy.port()));
  std::string http = "access_log off;";
  for (const char* kind : {"client_body", "proxy", "fastcgi", "uwsgi", "scgi"})
    http.append(kind).append("_temp_path .;");
  const std::string file = proxy.folder().write(
      "nginx.conf", "daemon off; master_process off; pid nginx.pid; events {} http {" + http + site + "}");
  const Process nginx({{"/usr/sbin/nginx", "-e", "stderr", "-p", proxy.folder().path(), "-c", file}});
  ASSERT_TRUE(eventually([&] { return call(port.number(), {.target = "/orders.csv"}).status == 200; }))
      << nginx.err();

  const Request order = Order{.reference = "PO-1", .target = "/v1/service/order?note=a%2Fb"}.request();
  EXPECT_EQ(call(port.number(), order).status, 201);
  EXPECT_EQ(call(port.number(), order).header("Idempotent-Replayed"), "true");
  EXPECT_EQ(legacy.calls("POST").at(0).target, order.target);

  const Reply read = call(port.number(), {"GET", "/v1/service/order/PO-1", {{"X-Api-Key", kAcme}}});
  EXPECT_EQ(read.json()["id"].text(), legacy.id_of("PO-1").value_or("no order"));
  EXPECT_FALSE(call(port.number(), {"GET", "/v1/service/order"}).header("X-Proxy-Request-Id"));
  EXPECT_EQ(legacy.count("GET"), 2);
  EXPECT_EQ(call(port.number(), {"DELETE", "/v2/order/PO-1", {{"X-Api-Key", kAcme}}}).status, 204);
}

}  // namespace
}  // namespace order_proxy::test
