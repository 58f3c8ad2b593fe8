// A ledger behind a real PgBouncer, and on a server that is set up as Neon's are.
#include <fmt/core.h>
#include <unistd.h>

#include "support/operator.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::test {
namespace {

class Poolers : public Operator {
 protected:
  void start_pooler(const std::string& settings) {
    const std::string address = server.address();
    const std::string users = folder.write("users", fmt::format("\"orders\" \"{}\"\n", kDatabasePassword));
    const std::string file = folder.write(
        "pgbouncer.ini",
        fmt::format("[databases]\norders = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
                    "listen_port = {}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = {}\n{}\n",
                    address.substr(address.find(':') + 1), port.number(), users, settings));
    // PgBouncer refuses to run as root.
    Words words{"setpriv", "--pdeathsig=KILL", PGBOUNCER, file};
    if (geteuid() == 0) {
      run({{"chown", "-R", "postgres:", folder.path()}});
      words.insert(words.begin() + 1, {"--reuid=postgres", "--regid=postgres", "--clear-groups"});
    }
    pooler.emplace(Command{.words = words, .folder = folder.path()});
    ASSERT_TRUE(eventually([&] { return contains(pooler->err(), "process up"); })) << pooler->err();
    server.serve(proxy);
    proxy.set({{"ledger", "postgresql://orders@" + port.address() + "/orders"}});
  }

  std::string ask_as_another_client(const std::string& statement) const {
    const Output output =
        run({{Postgresql::program("psql"), "-XAtq", proxy.ledger_location(), "-c", statement},
             Postgresql::environment()});
    return output.out + output.err;
  }

  void expect_refusal_without_leak() const {
    EXPECT_TRUE(contains(proxy.refusal().err, "pool_mode = session"));
    EXPECT_TRUE(ends(proxy.ledger({"list"}), 2, "pool_mode = session"));
    for (int sessions = 0; sessions < 3; ++sessions) {
      EXPECT_EQ(ask_as_another_client(
                    "SELECT current_setting('lock_timeout'), current_setting('application_name'), "
                    "(SELECT count(*) FROM pg_prepared_statements), "
                    "(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"),
                "0|psql|0|0\n");
    }
  }

  Postgresql server;
  TempFolder folder;
  ReservedPort port;
  std::optional<Process> pooler;
};

TEST_F(Poolers, InTransactionModeAreRefusedBeforeAnythingLeaks) {
  start_pooler("pool_mode = transaction");
  expect_refusal_without_leak();
}

TEST_F(Poolers, ThatRotateTheirSessionsAreRefusedToo) {
  start_pooler("pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2");
  ASSERT_TRUE(eventually([&] {
    return ask_as_another_client("SELECT count(*) > 1 FROM pg_stat_activity WHERE usename = 'orders'") ==
           "t\n";
  }));
  expect_refusal_without_leak();
}

TEST_F(Poolers, InSessionModeServe) {
  start_pooler("pool_mode = session");
  proxy.start();
  place({"PO-1"});
  EXPECT_EQ(listed(), Strings{"PO-1"});
}

using ServersWithoutFsync = Operator;

TEST_F(ServersWithoutFsync, ServeOnlyWhenTheirStorageIsVouchedFor) {
  const Postgresql server;
  server.serve(proxy);
  server.set("fsync", "off");
  server.set("full_page_writes", "off");
  EXPECT_TRUE(contains(proxy.refusal().err, "--durable-storage"));
  proxy.start({{"durable-storage", ""}, {"lookup-url", lookup_url()}});
  place({"PO-1"});

  EXPECT_TRUE(ends(proxy.ledger({"resume"}), 2, "fsync = off"));
  ledger({"pause", "--reason", "maintenance", "--durable-storage"});
  ledger({"resume", "--config", proxy.folder().write("serve.toml", "durable-storage = true")});

  server.set("synchronous_commit", "off");
  EXPECT_TRUE(contains(proxy.refusal().err, "synchronous_commit = off"));
}

}  // namespace
}  // namespace order_proxy::test
