// A PostgreSQL server of the test's own, on loopback, with an empty database that an ordinary role owns.
#pragma once

#include <optional>
#include <string>

#include "support/http.hpp"
#include "support/process.hpp"
#include "support/proxy.hpp"

namespace order_proxy::test {

inline constexpr const char* kDatabasePassword = "db-password-7f31c2";
inline constexpr const char* kSealKey = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

class Postgresql {
 public:
  // Returns once it takes connections.
  Postgresql();
  // A standby with all that the primary has now. It gets nothing more, as if its link were cut.
  struct StandbyOf {
    const Postgresql& primary;
  };
  explicit Postgresql(StandbyOf source);
  ~Postgresql();

  std::string address() const { return port_.address(); }
  std::string url(const std::string& database = "orders") const;
  std::string url_with_password(const std::string& database = "orders") const;
  // PGPASSWORD and ORDER_PROXY_SEAL_KEY.
  static Environment environment();
  // Makes this the proxy's ledger.
  void serve(Proxy& proxy) const;

  // Runs SQL as the superuser, and throws if it fails. Rows come one a line, with '|' between columns.
  std::string sql(const std::string& statement, const std::string& database = "orders") const;
  // ALTER SYSTEM, in force when this returns.
  void set(const std::string& name, const std::string& value) const;
  // A program of the server's package, such as "pg_dump".
  static std::string program(const std::string& name);

  // Ends it as a crash would, with no checkpoint.
  void crash();
  void start();
  // While it is down: keeps a copy of its files, or goes back to that copy.
  void save();
  void go_back();

 private:
  Output ask(const std::string& statement, const std::string& database) const;

  TempFolder folder_;
  ReservedPort port_;
  std::optional<Process> server_;
};

}  // namespace order_proxy::test
