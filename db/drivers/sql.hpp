#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

// The little that the ledger needs of a database. Everything above this speaks SQL that SQLite and
// PostgreSQL both understand, so that it is written once.

namespace order_proxy::sql {

struct Blob {
  std::string_view bytes;
};
/// A parameter. It borrows its bytes until `run` returns.
using Value = std::variant<std::nullptr_t, std::int64_t, std::string_view, Blob>;

inline Value text_or_null(std::string_view text) {
  return text.empty() ? Value{nullptr} : Value{text};
}

inline Value blob_or_null(std::string_view bytes) {
  return bytes.empty() ? Value{nullptr} : Value{Blob{bytes}};
}

struct Cell;

/// Valid within the callback only. Read a column by its position only right beside the SELECT that sets it.
class Row {
 public:
  virtual ~Row() = default;
  [[nodiscard]] virtual bool is_null(int column) const = 0;
  /// 0 for NULL.
  [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
  /// Of a text or a blob; empty for NULL.
  [[nodiscard]] virtual std::string_view bytes(int column) const = 0;

  /// Throws if the statement has no column of this name.
  [[nodiscard]] virtual int position_of(const char* name) const = 0;

  [[nodiscard]] std::string text(int column) const { return std::string(bytes(column)); }
  Cell operator[](const char* name) const;
};

/// One column of a row.
struct Cell {
  const Row& row;
  int column = 0;

  [[nodiscard]] bool is_null() const { return row.is_null(column); }
  [[nodiscard]] std::int64_t integer() const { return row.integer(column); }
  [[nodiscard]] std::string_view bytes() const { return row.bytes(column); }
  [[nodiscard]] std::string text() const { return row.text(column); }
};

inline Cell Row::operator[](const char* name) const {
  return {*this, position_of(name)};
}

using OnRow = std::function<void(const Row&)>;

class Error : public std::runtime_error {
 public:
  enum class Kind {
    failed,    ///< The transaction is not written.
    conflict,  ///< It lost a race with another, and is not written.
    unknown,   ///< It may or may not be written.
    corrupt,
  };
  Error(Kind what_kind, const std::string& message) : std::runtime_error(message), kind(what_kind) {}

  Kind kind;
};

enum class Access { read, write };

class Engine;
class Server;

/// One connection, for one thread at a time. Anything here may throw `Error`.
class Connection {
 public:
  virtual ~Connection() = default;

  [[nodiscard]] virtual const Engine& engine() const = 0;
  /// Null if the database is a file of this host.
  virtual Server* server() { return nullptr; }

  /// Runs a statement with parameters `$1`, `$2`..., and keeps it prepared. It may be put off until
  /// `finish`, so that many share one round trip; `on_row` must stay valid until then, and must not use
  /// the connection.
  virtual void run(std::string_view statement, std::span<const Value> parameters, OnRow on_row) = 0;
  /// Like `run`, for a write that may find nothing to do. Sets `changed` if it changed a row.
  virtual void try_change(std::string_view statement, std::initializer_list<Value> parameters,
                          bool& changed) = 0;
  /// Returns once every statement has run.
  virtual void finish() = 0;
  /// Several statements without parameters, at once.
  virtual void run_script(const std::string& script) = 0;

  /// A reader sees one snapshot throughout.
  virtual void begin(Access access) = 0;
  /// Returns once the transaction is durable.
  virtual void commit() = 0;
  virtual void rollback() noexcept = 0;

  void send(std::string_view statement, std::initializer_list<Value> parameters = {},
            OnRow on_row = nullptr) {
    run(statement, {parameters.begin(), parameters.size()}, std::move(on_row));
  }
  void query(std::string_view statement, std::initializer_list<Value> parameters = {},
             OnRow on_row = nullptr) {
    send(statement, parameters, std::move(on_row));
    finish();
  }
  /// The first column of the last row, or 0 if there is no row.
  std::int64_t number(std::string_view statement, std::initializer_list<Value> parameters = {}) {
    std::int64_t value = 0;
    query(statement, parameters, [&](const Row& row) { value = row.integer(0); });
    return value;
  }
};

/// Rolls back unless it is committed.
class Transaction {
 public:
  Transaction(Connection& connection, Access access) : connection_(connection) { connection.begin(access); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    if (!committed_) connection_.rollback();
  }

  void commit() {
    connection_.commit();
    committed_ = true;
  }

 private:
  Connection& connection_;
  bool committed_ = false;
};

}  // namespace order_proxy::sql
