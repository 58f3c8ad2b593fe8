#pragma once

#include <libpq-fe.h>

#include <deque>
#include <vector>

#include "db/drivers/sql.hpp"

// Values on their way to PostgreSQL, and back.
//
// SQLite's text holds any bytes, while PostgreSQL's refuses NUL and whatever is not UTF-8. One such byte from
// a consumer or the legacy would fail a whole batch, so it is stored as the private-use character U+10FF00
// plus the byte, and read back as it was.

namespace order_proxy::sql {

/// Parameters as libpq takes them. Each has the type of its value, as in SQLite.
class Parameters {
 public:
  explicit Parameters(std::span<const Value> given);

  [[nodiscard]] int count() const { return static_cast<int>(types.size()); }

  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;

 private:
  void add(Oid type, const char* value, std::size_t length);
  void add_own(Oid type, std::string value);

  std::deque<std::string> own_;
};

class PostgresqlRow final : public Row {
 public:
  PostgresqlRow(const PGresult& result, int row) : result_(&result), row_(row) {}

  [[nodiscard]] bool is_null(int column) const override;
  [[nodiscard]] std::int64_t integer(int column) const override;
  [[nodiscard]] std::string_view bytes(int column) const override;
  [[nodiscard]] int position_of(const char* name) const override;

 private:
  [[nodiscard]] std::string_view sent(int column) const;

  const PGresult* result_;
  int row_;
  mutable std::deque<std::string> decoded_;
};

}  // namespace order_proxy::sql
