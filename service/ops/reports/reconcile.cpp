#include "ops/reports/reconcile.hpp"

#include "core/protocol/reference.hpp"
#include "db/ledger/resources.hpp"
#include "db/reports/orders.hpp"

namespace order_proxy::reports {
namespace {

using Kind = Discrepancy::Kind;

bool has_same_id(const Order& order, const Existing& row) {
  return !order.legacy_id.empty() && order.legacy_id == row.legacy_id;
}

bool ids_do_not_differ(const Order& order, const Existing& row) {
  return !protocol::ids_differ(order.legacy_id, row.legacy_id);
}

/// What the ledger and the legacy each have under one fence. A row stands for one consumer's order only.
class Comparison {
 public:
  Comparison(std::span<const Order> orders, std::vector<Existing> rows)
      : orders_(orders), has_rows_(!rows.empty()), unpaired_(std::move(rows)) {
    for (const Order& order : orders) {
      if (order.state == State::confirmed && !order.is_import()) without_row_.push_back(&order);
    }
    pair_off(has_same_id);
    pair_off([](const Order& order, const Existing& row) {
      return order.reference == row.reference && ids_do_not_differ(order, row);
    });
    pair_off(ids_do_not_differ);
  }

  [[nodiscard]] bool has_rows() const { return has_rows_; }
  [[nodiscard]] bool lacks_row(const Order& order) const {
    return std::ranges::count(without_row_, &order) > 0;
  }

  void report_on(const Order& order, const OnDiscrepancy& report) const {
    const auto tell = [&](Kind kind, std::string_view detail) {
      report({kind, order.reference, order.legacy_id, &order, detail});
    };
    if (!is_settled(order.state)) {
      tell(Kind::unsettled, has_rows_ ? "the dump has its reference" : "not in the dump");
    } else if (lacks_row(order)) {
      tell(Kind::missing, has_rows_ ? "the dump has its reference, but as another order" : "not in the dump");
    } else if (order.is_import() && may_exist(order) && !has_rows_ && !was_ours_and_purged(order)) {
      tell(Kind::missing, "imported, but not in this dump");
    }
  }

  void report_ghosts(const OnDiscrepancy& report) const {
    if (any([](const Order& order) { return !is_settled(order.state); })) return;
    const auto ours = std::ranges::find_if_not(orders_, &Order::is_import);
    if (ours == orders_.end()) return;
    for (const Existing& row : unpaired_) {
      // An import of a dump that had the ghost in it does not make the ghost real.
      const bool was_purged =
          any([&](const Order& order) { return order.state != State::confirmed && has_same_id(order, row); });
      const bool was_imported = any([&](const Order& order) {
        return order.is_import() && may_exist(order) && ids_do_not_differ(order, row);
      });
      if (was_imported && !was_purged) continue;
      report({Kind::ghost, row.reference, row.legacy_id, &*ours,
              was_purged             ? "removed, but in the dump"
              : without_row_.empty() ? "no confirmed order accounts for it"
                                     : "it may be the missing order, under another id: do not remove it"});
    }
  }

 private:
  [[nodiscard]] bool any(const std::function<bool(const Order&)>& holds) const {
    return std::ranges::any_of(orders_, holds);
  }

  [[nodiscard]] bool was_ours_and_purged(const Order& imported) const {
    return any([&](const Order& order) {
      return order.state == State::compensated && order.updated_at >= imported.created_at &&
             !order.legacy_id.empty() &&
             (imported.legacy_id.empty() || imported.legacy_id == order.legacy_id);
    });
  }

  void pair_off(bool (*belong_together)(const Order&, const Existing&)) {
    std::erase_if(without_row_, [&](const Order* order) {
      const auto row =
          std::ranges::find_if(unpaired_, [&](const Existing& one) { return belong_together(*order, one); });
      if (row == unpaired_.end()) return false;
      unpaired_.erase(row);
      return true;
    });
  }

  std::span<const Order> orders_;
  bool has_rows_;
  std::vector<Existing> unpaired_;
  std::vector<const Order*> without_row_;
};

void compare_each(sql::Connection& connection, Dump& dump, const Filter& filter,
                  const std::function<void(const Order&, const FenceName&, const Comparison&)>& visit) {
  for_each_page(connection, filter, [&](std::span<const Order> orders) {
    const auto fences = fences_of(connection, orders);
    for (std::size_t n = 0; n < orders.size(); ++n) {
      const auto order = std::ranges::find(fences[n], orders[n].id, &Order::id);
      if (order == fences[n].end()) continue;  // Retention has just removed it.
      const FenceName fence = protocol::fence_of(order->reference);
      visit(*order, fence, Comparison(fences[n], dump.under(fence)));
    }
  });
}

}  // namespace

std::int64_t reconcile(sql::Connection& connection, Dump& dump, const Filter& filter,
                       const OnDiscrepancy& report, const std::function<void(std::int64_t)>& on_progress) {
  std::int64_t compared = 0;
  compare_each(connection, dump, filter,
               [&](const Order& order, const FenceName& fence, const Comparison& comparison) {
                 comparison.report_on(order, report);
                 if (comparison.has_rows() && dump.tick_off(fence)) comparison.report_ghosts(report);
                 on_progress(++compared);
               });

  // Under consumer scope the legacy keeps references apart by client, and a row too many is a ghost.
  if (db::read_resource(connection, filter.resource.value()).serving.scope == Scope::global) {
    dump.for_each_repeated(!filter.is_open(), [&](const Reference& reference, const std::string& ids) {
      report({Kind::duplicate, reference, ids, nullptr, "the dump has this reference more than once"});
    });
  }
  if (!filter.is_open()) return compared;
  dump.for_each_page([&](std::span<const Existing> rows) {
    for (const Existing& row : rows) {
      report({Kind::ghost, row.reference, row.legacy_id, nullptr,
              "unknown to the ledger: import it if it was placed without the proxy"});
    }
  });
  return compared;
}

void find_missing(sql::Connection& connection, Dump& dump, const ResourceName& resource,
                  const std::function<void(const Order&)>& visit) {
  compare_each(connection, dump, {.states = {State::confirmed}, .resource = resource},
               [&](const Order& order, const FenceName& /*fence*/, const Comparison& comparison) {
                 if (comparison.lacks_row(order)) visit(order);
               });
}

}  // namespace order_proxy::reports
