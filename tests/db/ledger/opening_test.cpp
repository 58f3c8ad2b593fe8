#include <filesystem>
#include <future>

#include "db/migrations/schema.hpp"
#include "ledgers.hpp"
#include "support/rig.hpp"

namespace order_proxy::db {
namespace {

namespace fs = std::filesystem;
using test::contains;

class Opening : public EitherLedger {
 protected:
  /// Differs if anything was written.
  [[nodiscard]] std::string fingerprint() const {
    if (!server) return test::read_file(location.where);
    return server->sql(
        "SELECT relname, xmin FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1");
  }
};
ON_BOTH_LEDGERS(Opening);

TEST_P(Opening, KeepsTheLedgersKeys) {
  EXPECT_EQ(open().keys().digest("acme"), open().keys().digest("acme"));
  EXPECT_EQ(read_format(*open_reader(location)), current_format());
}

TEST_P(Opening, RefusesAnotherKey) {
  open();
  const auto right_key = std::exchange(location.seal_key, random_key());
  EXPECT_TRUE(contains(refusal(), "sealed with another key"));
  location.seal_key = right_key;
  EXPECT_EQ(refusal(), "");
}

TEST_P(Opening, RefusesANewerFormatUntouched) {
  open().connection().run_script(server ? "UPDATE order_proxy_format SET version = 99"
                                        : "PRAGMA user_version = 99");
  const std::string before = fingerprint();
  EXPECT_TRUE(contains(refusal(), "it has format 99"));
  EXPECT_THROW(open_reader(location), std::runtime_error);
  EXPECT_EQ(fingerprint(), before);
}

TEST_P(Opening, RefusesAnotherProgramsDatabaseUntouched) {
  connect()->run_script("CREATE TABLE invoices (id BIGINT)");
  const std::string before = fingerprint();
  EXPECT_TRUE(contains(refusal(), "not an order-proxy ledger"));
  EXPECT_EQ(fingerprint(), before);
}

TEST_P(Opening, CreatesNothingForACommand) {
  EXPECT_TRUE(contains(refusal(IfMissing::refuse), server ? "it is empty" : "there is no such file"));
  EXPECT_THROW(open_reader(location), std::runtime_error);
  EXPECT_EQ(fingerprint(), "");
}

class OpeningSqlite : public LedgerFixture {
 protected:
  OpeningSqlite() : LedgerFixture(test::Database::sqlite) { location.seal_key.reset(); }
};

TEST_F(OpeningSqlite, RefusesAFileThatIsNoDatabaseUntouched) {
  const std::string text(5000, 'x');
  folder.write("orders.db", text);
  EXPECT_TRUE(contains(refusal(), "damaged or no ledger"));
  EXPECT_EQ(test::read_file(location.where), text);
  EXPECT_FALSE(fs::exists(location.key_file()));
}

TEST_F(OpeningSqlite, MakesAPrivateKeyFileAndNeverASecondOne) {
  open();
  EXPECT_EQ(fs::status(location.key_file()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::remove(location.key_file());
  EXPECT_TRUE(contains(refusal(), "its key is missing"));
  EXPECT_FALSE(fs::exists(location.key_file()));
}

TEST_F(OpeningSqlite, LetsOneServiceHoldIt) {
  const ServiceLock first(location);
  EXPECT_THROW(ServiceLock{location}, std::runtime_error);
}

class OpeningPostgresql : public LedgerFixture {
 protected:
  OpeningPostgresql() : LedgerFixture(test::Database::postgresql) {}
};

TEST_F(OpeningPostgresql, NeedsAKey) {
  location.seal_key.reset();
  EXPECT_TRUE(contains(refusal(), "needs ORDER_PROXY_SEAL_KEY"));
}

TEST_F(OpeningPostgresql, MigratesOnceForReplicasThatStartTogether) {
  std::vector<std::future<Digest>> replicas(6);
  for (auto& replica : replicas) {
    replica = std::async(std::launch::async, [this] { return open().keys().digest("acme"); });
  }
  const Digest first = replicas[0].get();
  for (std::size_t n = 1; n < replicas.size(); ++n) EXPECT_EQ(replicas[n].get(), first);
  EXPECT_EQ(server->sql("SELECT version FROM order_proxy_format"), std::to_string(current_format()));
}

TEST_F(OpeningPostgresql, TakesASchemaOfItsOwnBesideOtherTables) {
  connect()->run_script("CREATE TABLE orders (id BIGINT); CREATE SCHEMA proxy");
  location.where += "?options=-csearch_path%3Dproxy";
  Store store = open();
  commit(store, create(order_of(1, "po-1")));
  EXPECT_EQ(server->sql("SELECT count(*) FROM proxy.orders UNION ALL SELECT count(*) FROM public.orders"),
            "1\n0");
}

TEST_F(OpeningPostgresql, RefusesAnEncodingThatCannotHoldEveryReference) {
  server->sql(
      "CREATE DATABASE old OWNER orders TEMPLATE template0 ENCODING LATIN1 LOCALE_PROVIDER libc LOCALE 'C'");
  location.where = server->url_with_password("old");
  EXPECT_TRUE(contains(refusal(), "encoding is LATIN1"));
}

TEST_F(OpeningPostgresql, GivesTheTablesColumnsAndIndexesThatSqliteHas) {
  Store sqlite = open_store({.where = folder / "orders.db"}, IfMissing::create);
  Store postgresql = open();
  const auto expect_same = [&](std::string_view in_sqlite, std::string_view in_postgresql) {
    const std::string expected = rows(sqlite.connection(), in_sqlite);
    EXPECT_NE(expected, "");
    EXPECT_EQ(rows(postgresql.connection(), in_postgresql), expected);
  };
  expect_same(
      "SELECT t.name || '.' || c.name || ' ' || c.type || iif(c.\"notnull\" OR c.pk, ' NOT NULL', '') "
      "FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' ORDER BY t.name, c.cid",
      "SELECT table_name || '.' || column_name || ' ' || CASE WHEN data_type = 'bigint' THEN 'INTEGER' "
      "WHEN data_type = 'bytea' THEN 'BLOB' WHEN collation_name = 'C' THEN 'TEXT' ELSE data_type END "
      "|| CASE WHEN is_nullable = 'NO' THEN ' NOT NULL' ELSE '' END "
      "FROM information_schema.columns JOIN pg_tables ON tablename = table_name AND schemaname = "
      "table_schema "
      "WHERE table_schema = 'public' AND table_name <> 'order_proxy_format' ORDER BY table_name, "
      "ordinal_position");
  expect_same(
      "SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = "
      "'view' ORDER BY t.name, c.cid",
      "SELECT table_name || '.' || column_name FROM information_schema.columns JOIN information_schema.views "
      "USING (table_schema, table_name) "
      "WHERE table_schema = 'public' ORDER BY table_name, ordinal_position");
  expect_same("SELECT name FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL ORDER BY 1",
              "SELECT indexname FROM pg_indexes WHERE schemaname = 'public' "
              "AND indexname NOT IN (SELECT conname FROM pg_constraint) ORDER BY 1");
}

}  // namespace
}  // namespace order_proxy::db
