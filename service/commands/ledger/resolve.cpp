#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "config/sources.hpp"
#include "db/ledger/resources.hpp"
#include "db/reports/orders.hpp"
#include "ops/maintenance/resolve.hpp"
#include "ops/maintenance/resources.hpp"
#include "util/http/headers.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

using maintenance::Resolution;
using Verdict = protocol::Resolve::Verdict;

protocol::Resolve verdict_of(bool retry, bool gone, const std::optional<std::string>& exists,
                             std::string reason) {
  if (std::ranges::count(std::array{retry, gone, exists.has_value()}, true) != 1) {
    throw std::invalid_argument("give one of --retry, --gone and --exists ID");
  }
  const Verdict verdict = exists ? Verdict::exists : retry ? Verdict::retry : Verdict::gone;
  return {.verdict = verdict,
          .legacy_id = std::string(trimmed(exists.value_or(""))),
          .reason = std::move(reason)};
}

/// None if the settings of `serve` name no lookup. With `headers`, the operator expects a check.
std::unique_ptr<maintenance::Inspector> inspector_of(const ConfigPath& config,
                                                     const db::ResourceRow& resource,
                                                     const Headers& headers) {
  const std::vector<std::string> lookup = find_setting("lookup-url", config());
  if ((!lookup.empty() && !lookup.front().empty()) ||
      (resource.serving.has_lookup && !find_resources(config()).empty())) {
    const Config settings = settings_of_serve(config, resource.name);
    if (settings.only_resource().policy.has_lookup)
      return std::make_unique<maintenance::Inspector>(settings, headers, maintenance::kTimeToCheck);
  }
  if (!headers.empty())
    throw std::invalid_argument(
        "--header is for the lookup: give the --config of serve, with its lookup-url");
  return nullptr;
}

/// Resolves the orders, and tells how each fared.
class Resolver {
 public:
  Resolver(db::Store& store, Resolution resolution, maintenance::Inspector* inspector)
      : store_(store), resolution_(std::move(resolution)), inspector_(inspector) {}

  void resolve(std::span<const Order> orders) {
    do {
      const auto part = maintenance::resolve(store_.connection(), writer_, orders, resolution_, inspector_);
      tell(part.resolved);
      orders = orders.subspan(part.resolved.size());
    } while (!orders.empty());
  }

  void tell(std::span<const maintenance::Resolved> resolved) {
    for (const auto& [order, refusal] : resolved) {
      const std::string reference = printable(order.reference.text);
      ++(refusal ? refused_ : resolved_);
      if (refusal) {
        fmt::print(stderr, "{} is not resolved: {}.\n", reference, *refusal);
      } else if (order.state != State::compensating) {
        say(fmt::format("{} is now {}.", reference, name_of(order.state)));
      } else {
        say(fmt::format("{} is now compensating: the proxy {}.", reference,
                        resolution_.said.verdict == Verdict::retry
                            ? "sends the DELETE"
                            : "settles it once its open calls have closed"));
      }
    }
  }

  int finish() const {
    if (resolved_ + refused_ == 0) fmt::print(stderr, "No stuck order matches.\n");
    if (resolved_ + refused_ > 1) fmt::print(stderr, "{} resolved, {} refused.\n", resolved_, refused_);
    return resolved_ > 0 && refused_ == 0 ? 0 : kNo;
  }

 private:
  db::Store& store_;
  db::CommandWriter writer_{store_};
  Resolution resolution_;
  maintenance::Inspector* inspector_;
  std::int64_t resolved_ = 0;
  std::int64_t refused_ = 0;
};

/// The stuck one, or else the confirmed one. Failing that the newest, so that the refusal can name its state.
std::vector<Order> order_meant(sql::Connection& connection, const reports::Filter& filter) {
  for (const State state : {State::stuck, State::confirmed}) {
    if (!filter.states.empty() && !filter.states.contains(state)) continue;
    reports::Filter narrower = filter;
    narrower.states = {state};
    std::vector<Order> orders = reports::list(connection, narrower, 2).orders;
    if (orders.empty()) continue;
    if (orders.size() > 1) {
      throw std::invalid_argument(
          fmt::format("several orders are {} under this reference: name one with --consumer or --legacy-id",
                      name_of(state)));
    }
    // A verdict that is given twice must not pass from a consumer's order to the import beside it.
    if (orders.front().is_import() && reports::list(connection, filter, 1).next) {
      throw std::invalid_argument(
          "no order is stuck under this reference. If you mean the imported one, add --state confirmed");
    }
    return orders;
  }
  return reports::list(connection, filter, 1).orders;
}

int resolve(db::Store& store, const std::optional<std::string>& reference, reports::Filter filter,
            const Resolution& resolution, maintenance::Inspector* inspector) {
  Resolver resolver(store, resolution, inspector);
  if (reference) {
    reports::narrow(filter, "reference", *reference);
    resolver.resolve(order_meant(store.connection(), filter));
  } else {
    reports::for_each_page(store.connection(), maintenance::stuck_among(filter, resolution),
                           [&](auto orders) { resolver.resolve(orders); });
  }
  return resolver.finish();
}

}  // namespace

void add_resolve(Command& ledger) {
  Command command = ledger.add("resolve", "Say what is to become of a stuck order, or of all that match");
  const ConfigPath config = add_config_option(command);
  command.runs(
      [reference = add_option(command, {"[REFERENCE]", "", "Of the order. Without it, a filter is needed"}),
       retry = add_flag(command, {"--retry", "", "Approve the DELETE, and have the proxy send it"}),
       gone = add_flag(
           command, {"--gone", "", "The legacy does not have the order, which may also be a confirmed one"}),
       exists = add_option(command, {"--exists", "ID",
                                     "The legacy has the order under this id, and it is to stay. This also "
                                     "corrects an earlier verdict"}),
       reason = add_reason_option(command), by = add_operator_option(command),
       headers = add_repeated_option(
           command, {"--header", "@FILE", "'Name: value' lines for the lookup, in place of the order's own"}),
       unchecked = add_flag(command, {"--unchecked", "", "Do not check the verdict against the lookup"}),
       config, location = add_ledger_option(command, config),
       filter = add_filter_options(command, {"reference"})] {
        const Resolution resolution{verdict_of(retry(), gone(), exists(), reason()), by(), unchecked()};
        db::Store store = db::open_store(location(), db::IfMissing::refuse);
        reports::Filter which = filter();
        which.resource = maintenance::resource_meant(store.connection(), which.resource);
        const auto inspector =
            unchecked() || retry()
                ? nullptr
                : inspector_of(config, db::read_resource(store.connection(), *which.resource),
                               read_header_options(headers()));
        return resolve(store, reference(), which, resolution, inspector.get());
      });
}

}  // namespace order_proxy::ledger_commands
