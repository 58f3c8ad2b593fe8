#include "db/ledger/transfer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <vector>

#include "db/drivers/sqlite.hpp"
#include "db/ledger/sealing.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::db {
namespace {

sql::Value value_of(const sql::Row& row, int column, std::string_view type) {
  if (row.is_null(column)) return nullptr;
  if (type == "INTEGER") return row.integer(column);
  return type == "BLOB" ? sql::Value{sql::Blob{row.bytes(column)}} : sql::Value{row.bytes(column)};
}

/// Of a table's rows, in whatever order they come.
struct Checksum {
  std::int64_t rows = 0;
  std::uint64_t sum = 0;

  void add(const sql::Row& row, const sql::TableColumns& columns) {
    std::string text;
    for (int column = 0; column < std::ssize(columns); ++column) {
      const std::string_view bytes = row.bytes(column);
      fmt::format_to(std::back_inserter(text), "{} {}", row.is_null(column) ? -1 : std::ssize(bytes), bytes);
    }
    std::uint64_t part = 0;
    std::memcpy(&part, plain_digest(text).data(), sizeof part);
    sum += part;
    ++rows;
  }
  bool operator==(const Checksum&) const = default;
};

void transfer_table(sql::Connection& from, sql::Connection& to, const std::string& table,
                    const sql::TableColumns& columns) {
  std::vector<std::string> names;
  std::vector<std::string> marks;
  for (const sql::TableColumn& column : columns) {
    names.push_back(column.name);
    marks.push_back(fmt::format("${}", names.size()));
  }
  const std::string select = fmt::format("SELECT {} FROM {}", fmt::join(names, ", "), table);
  const std::string insert =
      fmt::format("INSERT INTO {} ({}) VALUES ({})", table, fmt::join(names, ", "), fmt::join(marks, ", "));

  // A migration may have put a row there.
  to.query("DELETE FROM " + table);
  Checksum read;
  std::vector<sql::Value> values(columns.size());
  from.query(select, {}, [&](const sql::Row& row) {
    for (int n = 0; n < std::ssize(columns); ++n) values[n] = value_of(row, n, columns[n].type);
    to.run(insert, values, nullptr);
    read.add(row, columns);
  });

  Checksum written;
  to.query(select, {}, [&](const sql::Row& row) { written.add(row, columns); });
  if (written != read)
    throw std::runtime_error("the copy of the table " + table + " differs from the original");
}

}  // namespace

void transfer(sql::Connection& from, sql::Connection& to) {
  migrate(to, nullptr, read_format(from));
  // The tables are taken from the schema, so that none can be forgotten.
  for (const auto& [table, columns] : sql::tables_of_either(to, from))
    transfer_table(from, to, table, columns);
}

std::unique_ptr<sql::Connection> upgraded_copy(sql::Connection& ledger, const std::optional<Keys>& keys) {
  auto copy = sql::open_scratch();
  sql::Transaction transaction(*copy, sql::Access::write);
  {
    const sql::Transaction snapshot(ledger, sql::Access::read);
    transfer(ledger, *copy);
  }
  migrate(*copy, [&] { return keys; });
  transaction.commit();
  return copy;
}

}  // namespace order_proxy::db
