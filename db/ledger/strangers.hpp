#pragma once

#include <set>
#include <span>

#include "db/drivers/sql.hpp"
#include "db/ledger/resources.hpp"
#include "order_proxy/ledger.hpp"

namespace order_proxy::db {

/// Tells the consumers for which a resource's legacy has created an order from those for which it has not. It
/// remembers the former, so their orders cost no read and no write here.
class Strangers {
 public:
  /// What one transaction changes.
  struct Changes {
    std::set<Customer> accepted;
    std::map<ResourceName, std::int64_t> bytes;
  };

  /// Fills in `strangers` and `stranger_bytes`, once the fences have been read.
  void find(sql::Connection& connection, std::span<const Load> loads,
            std::span<std::optional<Loaded>> results);

  /// For each commit, whether it would take the strangers' bytes past its limit.
  static std::vector<bool> find_too_large(sql::Connection& connection, std::span<const Commit> commits,
                                          const Changes& so_far);
  void count(const Commit& commit, Changes& changes) const;
  static void write(sql::Connection& connection, const Changes& changes);

 private:
  std::set<Customer> known_;
};

}  // namespace order_proxy::db
