#pragma once

#include <concepts>

#include "db/ledger/rows.hpp"

// Ties a column's name to a member of a struct. The member's type decides how it is stored.

namespace order_proxy::db {

template <std::integral Number>
sql::Value to_sql(Number number) {
  return static_cast<std::int64_t>(number);
}
template <std::integral Number>
void from_sql(const sql::Cell& cell, Number& number) {
  number = static_cast<Number>(cell.integer());
}

template <class Enum>
  requires std::is_enum_v<Enum>
sql::Value to_sql(Enum value) {
  return name_of(value);
}
template <class Enum>
  requires std::is_enum_v<Enum>
void from_sql(const sql::Cell& cell, Enum& value) {
  value = read_enum<Enum>(cell);
}

inline sql::Value to_sql(const std::string& text) {
  return std::string_view(text);
}
inline void from_sql(const sql::Cell& cell, std::string& text) {
  text = cell.bytes();
}

template <class Tag>
sql::Value to_sql(const Name<Tag>& name) {
  return to_sql(name.text);
}
template <class Tag>
void from_sql(const sql::Cell& cell, Name<Tag>& name) {
  from_sql(cell, name.text);
}

/// The order's notes hold the `joints`.
inline sql::Value to_sql(const Reference& reference) {
  return to_sql(reference.text);
}
inline void from_sql(const sql::Cell& cell, Reference& reference) {
  from_sql(cell, reference.text);
}

inline sql::Value to_sql(Duration duration) {
  return duration.count();
}
inline void from_sql(const sql::Cell& cell, Duration& duration) {
  duration = Duration{cell.integer()};
}

inline sql::Value to_sql(WallTime time) {
  return millis(time);
}
inline void from_sql(const sql::Cell& cell, WallTime& time) {
  time = wall_time(cell.integer());
}

template <class T>
sql::Value to_sql(const std::optional<T>& value) {
  return value ? to_sql(*value) : nullptr;
}
template <class T>
void from_sql(const sql::Cell& cell, std::optional<T>& value) {
  if (!cell.is_null()) from_sql(cell, value.emplace());
}

template <class Record>
struct Column {
  std::string_view name;
  sql::Value (*value_of)(const Record& record);
  void (*read)(const sql::Cell& cell, Record& record);
};

template <class Record, class T>
Record record_of(T Record::* member);

template <auto kMember, class Record = decltype(record_of(kMember))>
constexpr Column<Record> column(std::string_view name) {
  return {name, [](const Record& record) { return to_sql(record.*kMember); },
          [](const sql::Cell& cell, Record& record) { from_sql(cell, record.*kMember); }};
}

/// A column that holds NULL for an empty text or a zero.
template <auto kMember, class Record = decltype(record_of(kMember))>
constexpr Column<Record> nullable(std::string_view name) {
  Column<Record> made = column<kMember>(name);
  made.value_of = [](const Record& record) {
    const auto& value = record.*kMember;
    return value == std::remove_cvref_t<decltype(value)>{} ? nullptr : to_sql(value);
  };
  return made;
}

/// The names, for a statement. `prefix` goes before each, as in "o.".
std::string names_of(const auto& columns, std::string_view prefix = "") {
  std::string names;
  for (const auto& one : columns) names += fmt::format("{}{}{}", names.empty() ? "" : ", ", prefix, one.name);
  return names;
}

/// Reads the columns from the row's position `first` on, and returns the position after them.
int read_columns(const auto& columns, const sql::Row& row, auto& record, int first = 0) {
  for (const auto& one : columns) one.read({row, first++}, record);
  return first;
}

}  // namespace order_proxy::db
