#pragma once

#include <map>
#include <set>
#include <vector>

#include "db/drivers/sql.hpp"
#include "db/ledger/resources.hpp"
#include "order_proxy/ledger.hpp"

// A consumer's backlog is the number of its orders of one resource that have a queue entry. The table
// `backlogs` keeps it.

namespace order_proxy::db {

/// Adds the fence's queue entries to `backlogs`, or with a `sign` of -1 takes them off.
void count_queue_entries(const Fence& fence, std::int64_t sign, std::map<Customer, std::int64_t>& backlogs);
/// Within the caller's transaction. The consumers in `accepted` are strangers no more.
void write_backlogs(sql::Connection& connection, std::map<Customer, std::int64_t> changes,
                    const std::set<Customer>& accepted);

/// Finds one resource's queued orders whose time has come, and takes the consumers in turn.
class QueueReader {
 public:
  /// `Ledger::due`.
  std::vector<DueOrder> due(sql::Connection& connection, const ResourceName& resource, WallTime now,
                            std::size_t limit);

 private:
  // Where `due` goes on, when there are more consumers than it may name.
  ConsumerId last_served_;
  ConsumerId last_stranger_served_;
};

}  // namespace order_proxy::db
