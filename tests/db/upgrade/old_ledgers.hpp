// The ledgers that earlier releases wrote. make.py says what happened to each of their orders.
#pragma once

#include <filesystem>

#include "db/ledger/open.hpp"
#include "support/database.hpp"
#include "support/operator.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::test {

class OldLedger : public Operator {
 protected:
  explicit OldLedger(Database database, int format = 1) {
    const std::string folder = "tests/db/upgrade/format_" + std::to_string(format);
    proxy.environment = Postgresql::environment();
    proxy.set({{"retention", "36500d"}});
    proxy.imports_at_start = false;
    if (database == Database::sqlite) {
      std::filesystem::copy_file(in_checkout(folder + "/sqlite.db"), location.where);
    } else {
      server.emplace().sql("SET ROLE orders;" + read_file(in_checkout(folder + "/postgresql.sql")));
      server->serve(proxy);
      location.where = server->url_with_password();
    }
  }

  // Rows come one a line, with '|' between columns.
  std::string ask(const std::string& statement) const {
    return server ? server->sql(statement) : std::string(trimmed(sqlite(statement), "\n"));
  }
  std::string format() const {
    return ask(server ? "SELECT version FROM order_proxy_format" : "PRAGMA user_version");
  }

  db::Store upgraded() const {
    db::upgrade(location, db::ServiceLock(location));
    return db::open_store(location, db::IfMissing::refuse);
  }

  std::optional<Postgresql> server;
  db::Location location{.where = proxy.ledger_location(), .seal_key = db::parse_key(kSealKey)};
};

class Upgrades : public testing::WithParamInterface<Database>, public OldLedger {
 protected:
  Upgrades() : OldLedger(GetParam()) {}
};

}  // namespace order_proxy::test
