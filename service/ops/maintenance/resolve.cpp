#include "ops/maintenance/resolve.hpp"

#include "core/protocol/reference.hpp"
#include "db/migrations/schema.hpp"
#include "db/reports/orders.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::maintenance {
namespace {

using Verdict = protocol::Resolve::Verdict;

Order without_secrets(Order order) {
  order.envelope.reset();
  order.body.reset();
  order.answer.reset();
  return order;
}

/// The lookup needs the order's own headers, which only a load unseals.
std::optional<CallResult> look_with_secrets(db::Writer& writer, Inspector& inspector, const Order& listed) {
  const Load load{.fence = protocol::fence_of(listed.reference)};
  std::string damage;
  const std::optional<Loaded> loaded =
      writer.run([&](db::Store& store) { return store.load({&load, 1}, &damage); }).front();
  const Order* order = loaded ? loaded->fence.find(listed.id) : nullptr;
  return order != nullptr ? inspector.look_for(*order) : std::nullopt;
}

}  // namespace

reports::Filter stuck_among(reports::Filter filter, const Resolution& resolution) {
  if (filter == reports::Filter{}) {
    throw std::invalid_argument(
        "name a reference, or give a filter; the state stuck takes in every stuck order");
  }
  if (!filter.states.empty() && !filter.states.contains(State::stuck)) {
    throw std::invalid_argument("only stuck orders can be resolved, and the filter's state leaves them out");
  }
  if (resolution.said.verdict == Verdict::exists) {
    throw std::invalid_argument("a legacy id belongs to one order, so that verdict needs a reference");
  }
  filter.states = {State::stuck};
  return filter;
}

std::vector<Resolved> resolve(sql::Connection& reader, db::Writer& writer, std::span<const Order> orders,
                              const Resolution& resolution, Inspector* inspector) {
  protocol::Resolve said = resolution.said;
  check_reason(said.reason);
  if (!is_utf8(said.legacy_id) || said.legacy_id.find('\0') != std::string::npos)
    throw std::invalid_argument("the legacy's id must be UTF-8 text");
  if (said.verdict == Verdict::exists)
    said.orders_with_id = reports::list(reader, {.legacy_id = said.legacy_id}, 1000).orders;
  bool is_checked = inspector != nullptr && said.verdict != Verdict::retry && !resolution.is_unchecked &&
                    !db::read_fact(reader, db::fact::kPaused);

  std::vector<Change> changes;
  for (const Order& order : orders) {
    protocol::Resolve one = said;
    one.order = order.id;
    one.seen_version = said.seen_version.value_or(protocol::version_of(order));
    if (is_checked) one.lookup = look_with_secrets(writer, *inspector, order);
    // A legacy that is down or busy is not asked about the remaining orders.
    if (one.lookup && is_inconclusive(one.lookup->meaning)) is_checked = false;
    changes.push_back({protocol::fence_of(order.reference), std::move(one), resolution.by});
  }

  std::vector<Resolved> resolved;
  for (const Amended& result : amend(writer, changes)) {
    const Order& listed = orders[resolved.size()];
    const auto after = std::ranges::find(result.orders, listed.id, &Order::id);
    resolved.push_back({after != result.orders.end() ? without_secrets(*after) : listed, result.refusal});
  }
  return resolved;
}

}  // namespace order_proxy::maintenance
