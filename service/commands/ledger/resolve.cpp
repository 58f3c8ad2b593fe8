#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "ops/maintenance/amending.hpp"
#include "ops/reports/forms.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

using maintenance::Resolution;
using Verdict = protocol::Resolve::Verdict;

Resolution resolution_of(bool retry, bool gone, const std::optional<std::string>& exists,
                         std::string reason) {
  if (std::ranges::count(std::array{retry, gone, exists.has_value()}, true) != 1) {
    throw std::invalid_argument("give one of --retry, --gone and --exists ID");
  }
  if (trimmed(reason).empty()) throw std::invalid_argument("--reason needs some words, for the audit trail");
  if (exists) return {Verdict::exists, std::string(trimmed(*exists)), std::move(reason)};
  return {retry ? Verdict::retry : Verdict::gone, "", std::move(reason)};
}

/// Resolves the orders, and tells how each fared.
class Resolver {
 public:
  Resolver(db::Store& store, Resolution resolution) : store_(store), resolution_(std::move(resolution)) {}

  void resolve(std::span<const Order> orders) {
    for (const auto& [order, refusal] : maintenance::resolve(store_, orders, resolution_)) {
      const std::string reference = printable(order.reference.text);
      ++(refusal ? refused_ : resolved_);
      if (refusal) {
        fmt::print(stderr, "{} is not resolved: {}.\n", reference, *refusal);
      } else if (order.state != State::compensating) {
        say(fmt::format("{} is now {}.", reference, name_of(order.state)));
      } else {
        say(fmt::format("{} is now compensating: the service {}.", reference,
                        resolution_.verdict == Verdict::retry
                            ? "sends the DELETE"
                            : "settles it once its open calls have closed"));
      }
    }
  }

  int finish() const {
    flush_output();
    if (resolved_ + refused_ == 0) fmt::print(stderr, "No stuck order matches.\n");
    if (resolved_ + refused_ > 1) fmt::print(stderr, "{} resolved, {} refused.\n", resolved_, refused_);
    return resolved_ > 0 && refused_ == 0 ? 0 : kNo;
  }

 private:
  db::Store& store_;
  Resolution resolution_;
  std::int64_t resolved_ = 0;
  std::int64_t refused_ = 0;
};

/// The stuck one. Failing that the newest, so that the refusal can name its state.
std::vector<Order> order_meant(sql::Connection& connection, reports::Filter filter) {
  std::vector<Order> newest = reports::list(connection, filter, 1).orders;
  filter.states = {State::stuck};
  std::vector<Order> stuck = reports::list(connection, filter, 2).orders;
  if (stuck.size() > 1) {
    throw std::invalid_argument(
        "several consumers have a stuck order under this reference: name one with --consumer");
  }
  return stuck.empty() ? newest : stuck;
}

int resolve(const db::Location& location, const std::optional<std::string>& reference, reports::Filter filter,
            const Resolution& resolution) {
  db::Store store = db::open_store(location, db::IfMissing::refuse);
  Resolver resolver(store, resolution);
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
  command.runs(
      [reference =
           add_option(command, {"[REFERENCE]", "", "Of the stuck order. Without it, a filter is needed"}),
       retry = add_flag(command, {"--retry", "", "Approve the DELETE, and have the service send it"}),
       gone = add_flag(command, {"--gone", "", "You have seen that the legacy does not have the order"}),
       exists = add_option(command,
                           {"--exists", "ID", "The legacy has the order under this id, and it is to stay"}),
       reason = add_option(command, {.name = "--reason",
                                     .shape = "TEXT",
                                     .help = "Who found what, for the audit trail",
                                     .required = true}),
       location = add_ledger_option(command), filter = add_filter_options(command, {"reference"})] {
        return resolve(location(), reference(), filter(),
                       resolution_of(retry(), gone(), exists(), *reason()));
      });
}

}  // namespace order_proxy::ledger_commands
