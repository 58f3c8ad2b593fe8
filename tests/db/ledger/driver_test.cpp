#include <limits>

#include "ledgers.hpp"

namespace order_proxy::db {
namespace {

using namespace std::string_literals;
using Kind = sql::Error::Kind;

class Drivers : public EitherLedger {
 protected:
  Drivers() {
    open();
    connection = connect();
    connection->run_script("CREATE TABLE notes (id BIGINT PRIMARY KEY, note TEXT)");
  }

  void add(std::int64_t id) { connection->send("INSERT INTO notes VALUES ($1, NULL)", {id}); }
  std::string ids() { return rows(*connection, "SELECT id FROM notes ORDER BY id"); }

  std::unique_ptr<sql::Connection> connection;
};
ON_BOTH_LEDGERS(Drivers);

TEST_P(Drivers, KeepAnyBytesAsTextOrBlob) {
  std::int64_t id = 0;
  for (const std::string& text : {""s, "a\0b"s, "caf\xe9"s, "\xed\xb0\x80"s, "\xc0\x80"s, "\xf0\x9f\x98"s,
                                  "\xe2x"s, "\U0010FFE9"s, "é😀\\x41'"s}) {
    connection->send("INSERT INTO notes VALUES ($1, $2)", {++id, text});
    EXPECT_EQ(rows(*connection, "SELECT note FROM notes WHERE id = $1", {id}), text);
    EXPECT_EQ(rows(*connection, "SELECT id FROM notes WHERE note = $1", {text}), std::to_string(id));
    EXPECT_EQ(rows(*connection, "SELECT $1", {sql::Blob{text}}), text);
  }
}

TEST_P(Drivers, TellNullFromEmptyAndKeepWholeNumbers) {
  constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
  connection->send("INSERT INTO notes VALUES ($1, $2)", {kLeast, nullptr});
  std::vector<std::int64_t> seen;
  connection->query("SELECT max(note), $1, $2, min(id), sum(id), count(*) = 1 FROM notes",
                    {std::string_view{}, sql::Blob{}}, [&](const sql::Row& row) {
                      seen = {row.is_null(0), row.is_null(1), row.is_null(2), row.integer(0),
                              row.integer(3), row.integer(4), row.integer(5)};
                    });
  EXPECT_EQ(seen, (std::vector<std::int64_t>{1, 0, 0, 0, kLeast, kLeast, 1}));
}

TEST_P(Drivers, RollBackWhatIsNotCommitted) {
  {
    const sql::Transaction transaction(*connection, sql::Access::write);
    add(1);
    connection->finish();
    add(2);
  }
  EXPECT_EQ(ids(), "");
}

TEST_P(Drivers, CommitNothingAfterACallbackThrew) {
  EXPECT_EQ(failure_of([&] {
              sql::Transaction transaction(*connection, sql::Access::write);
              add(1);
              connection->send("SELECT 1", {},
                               [](const sql::Row&) { throw sql::Error(Kind::corrupt, "no"); });
              transaction.commit();
            }),
            Kind::corrupt);
  EXPECT_EQ(ids(), "");
}

TEST_P(Drivers, GoOnAfterAnError) {
  add(1);
  connection->finish();
  EXPECT_EQ(failure_of([&] { rows(*connection, "INSERT INTO notes VALUES (1, NULL)"); }), Kind::conflict);
  EXPECT_EQ(failure_of([&] { rows(*connection, "SELECT 1 FROM later"); }), Kind::failed);
  connection->run_script("CREATE TABLE later (id BIGINT); INSERT INTO later VALUES (5)");
  EXPECT_EQ(rows(*connection, "SELECT 1 FROM later"), "1");
}

TEST_P(Drivers, GiveAReaderOneSnapshot) {
  const auto reader = open_reader(location);
  const sql::Transaction transaction(*reader, sql::Access::read);
  EXPECT_EQ(rows(*reader, "SELECT count(*) FROM notes"), "0");
  add(1);
  ASSERT_EQ(ids(), "1");
  EXPECT_EQ(rows(*reader, "SELECT count(*) FROM notes"), "0");
}

}  // namespace
}  // namespace order_proxy::db
