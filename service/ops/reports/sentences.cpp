#include "ops/reports/sentences.hpp"

#include <fmt/format.h>

#include <ranges>

#include "core/protocol/advice.hpp"
#include "core/protocol/remarks.hpp"
#include "util/text/units.hpp"

namespace order_proxy::reports {
namespace {

using Events = std::span<const Event>;

std::string_view word_for(Verb verb) {
  return verb == Verb::lookup ? "lookup" : name_of(verb);
}

std::string rounded(Duration duration) {
  return duration < std::chrono::seconds{1}
             ? fmt::format("{} ms", duration.count())
             : fmt::format("{:.1f} s", static_cast<double>(duration.count()) / 1000);
}

std::string with_id(const std::string& legacy_id) {
  return legacy_id.empty() ? "" : ", with the id " + legacy_id;
}

std::string what_it_meant(const Event& event, Meaning meaning) {
  const bool is_lookup = event.call == Verb::lookup;
  switch (meaning) {
    case Meaning::created: return "created" + with_id(event.legacy_id);
    // After a removal, a plain success is not believed until the lookup bears it out.
    case Meaning::accepted:
      return event.status == 202 ? "the legacy will create it later"
                                 : "created" + with_id(event.legacy_id) + ", which the lookup is to check";
    case Meaning::rejected: return "the legacy refuses the order";
    case Meaning::duplicate: return "the legacy has an order with this reference already";
    case Meaning::no_route: return "the legacy does not take orders at this URL";
    case Meaning::found: return "an order has this reference";
    case Meaning::other: return "it shows only other references";
    case Meaning::forbidden: return "this credential may not look";
    case Meaning::deleted: return "removed";
    case Meaning::refused: return "the legacy refuses to remove it";
    case Meaning::absent: return "no such order";
    case Meaning::unauthorized: return "the legacy refuses the credential";
    case Meaning::later: return "the legacy did nothing, and asks for another try";
    case Meaning::failed: return is_lookup ? "it failed" : "it failed, but may have taken effect";
    case Meaning::unknown: return is_lookup ? "that tells nothing" : "it may have taken effect, or may still";
    case Meaning::unsent: break;
  }
  return "it did nothing";
}

std::string what_happened(const Event& event) {
  const std::string_view call = word_for(event.call.value_or(Verb::post));
  const std::string after = event.took ? " after " + rounded(*event.took) : "";
  switch (event.what) {
    case EventType::accepted: return "Queued, and its consumer is told 202";
    case EventType::sent:
      return event.call == Verb::post ? fmt::format("POST sent, attempt {}", event.attempt) : "DELETE sent";
    case EventType::answered:
      return fmt::format("The {} got {}{}{}", call, event.status, after,
                         event.meaning ? ": " + what_it_meant(event, *event.meaning) : "");
    case EventType::unanswered: return fmt::format("The {} got no answer{}", call, after);
    case EventType::unsent: return fmt::format("The {} never left", call);
    case EventType::overdue: return "The deadline passed";
    case EventType::closed: return fmt::format("The {} can no longer take effect", call);
    case EventType::claimed: return "The order is kept";
    case EventType::lapsed: return "Whatever the attempt has left is to be removed";
    case EventType::cancelled: return "Cancelled by its consumer";
    case EventType::purged:
      if (event.meaning == Meaning::absent)
        return "The legacy has no such order, and no DELETE is known to have removed it";
      return event.legacy_id.empty() ? "The order is removed"
                                     : "The order " + event.legacy_id + " is removed";
    case EventType::gave_up: return "Given up";
    case EventType::withdrawn: return "Taken out of the queue";
    case EventType::stuck: return "Stuck";
    case EventType::borrowed: return "Another credential is tried";
    case EventType::resolved: return "Resolved";
    case EventType::imported: return "Imported";
    case EventType::restored: return "The ledger was restored";
    case EventType::recovered: return "Recovered: the lookup found the order";
    case EventType::erased: return "Its stored answer was erased";
  }
  std::abort();
}

/// The events since a request last started the order afresh.
Events since_last_start(Events events) {
  for (std::size_t n = events.size(); n-- > 1;) {
    if (is_fresh_start(events[n - 1].state, events[n])) return events.subspan(n);
  }
  return events;
}

bool has(Events events, EventType what) {
  return std::ranges::count(events, what, &Event::what) > 0;
}

const Event* first_outcome(Events events) {
  const auto found = std::ranges::find_if(events, is_settled, &Event::state);
  return found == events.end() ? nullptr : &*found;
}

/// Whether the verdict `gone` is the last word: no call and no other verdict has followed it.
bool is_gone_by_verdict(Events events) {
  for (const Event& event : events | std::views::reverse) {
    if (event.what == EventType::resolved) return event.detail.starts_with("gone:");
    if (event.what == EventType::sent) break;
  }
  return false;
}

std::string whether_it_exists(const Order& order, Events events) {
  const auto newest_first = events | std::views::reverse;
  const auto purge = std::ranges::find(newest_first, EventType::purged, &Event::what);
  const Event* outcome = first_outcome(events);
  switch (order.state) {
    case State::queued: return "The order does not exist yet: it waits in the queue.";
    case State::pending:
    case State::in_doubt: return "It is not known yet whether the order exists.";
    case State::unclaimed:
      return "The order exists" + with_id(order.legacy_id) +
             ", but will be removed unless it is repeated in time.";
    case State::compensating:
      return order.progress.removal.finding == Removal::Finding::exists
                 ? "An operator says that the order exists, and it is confirmed once no call can change that."
                 : "The order may exist, and is being removed.";
    case State::stuck: return "The order may exist, and is stuck until that is cleared up.";
    case State::confirmed: return "The order exists at the legacy" + with_id(order.legacy_id) + ".";
    case State::rejected:
      return outcome != nullptr &&
                     (outcome->meaning == Meaning::duplicate || outcome->meaning == Meaning::found)
                 ? "The order was not placed: the legacy has another with its reference."
                 : "The order does not exist: the legacy refused it.";
    case State::compensated:
      if (is_gone_by_verdict(events)) return "An operator says that the order does not exist.";
      return purge != newest_first.end() && purge->meaning != Meaning::absent
                 ? "The order does not exist: it was removed."
                 : "The order does not exist, and nothing had to be removed.";
    case State::not_sent: return "The order does not exist: the legacy never took it.";
  }
  std::abort();
}

/// Completes the sentence "Its consumer ...".
std::string what_it_was_told(const History& history, Events events) {
  const Order& order = history.order;
  const Event* outcome = first_outcome(events);
  if (has(events, EventType::accepted) && !has(events, EventType::withdrawn)) {
    const bool has_heard = std::ranges::any_of(history.webhooks, [&](const Webhook& webhook) {
      return webhook.state == order.state && webhook.at >= events.front().at &&
             webhook.delivery == Delivery::delivered;
    });
    return has_heard ? "was told 202, and then got a webhook that says so"
                     : "was told 202, and learns the outcome when it asks";
  }
  const bool was_late = has(events, EventType::overdue);
  if (order.stuck_reason == StuckReason::restored && outcome == nullptr)
    return "may have been told that it is placed";
  if (order.state == State::pending) return "is waiting for the answer";
  if (outcome != nullptr && outcome->state == State::confirmed) {
    return was_late || outcome->what == EventType::claimed || outcome->what == EventType::resolved ||
                   outcome->detail.ends_with(protocol::kKeptUnheard)
               ? "had no answer at first, and a repeat is told that it is placed"
               : "was told that it is placed";
  }
  if (was_late) return "got no outcome within the deadline, and was told to send it again";
  if (outcome != nullptr && outcome->state == State::rejected)
    return fmt::format("got that refusal, which the legacy gave with {}", outcome->status);
  return "was not told that it is placed, and is to send it again";
}

/// Such as "2025-03-31 02:10:05".
std::string date_and_time(WallTime time) {
  return format_time(time).substr(0, 19).replace(10, 1, " ");
}

}  // namespace

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string summary_of(const History& history) {
  const Order& order = history.order;
  const Events events = since_last_start(history.events);
  const std::string exists = whether_it_exists(order, events);
  if (order.is_import()) return exists + " It was imported, so no consumer was told anything.";
  if (events.empty()) return exists + " What its consumer was told is past --retention.";
  const bool is_held = history.is_paused && !is_settled(order.state) && order.state != State::stuck;
  return fmt::format("{} Its consumer {}{}.{}", exists, what_it_was_told(history, events),
                     has(events, EventType::cancelled) ? ", and has asked to cancel it" : "",
                     is_held ? " A pause holds it: no call is made until an operator resumes." : "");
}

std::string summary_of(const db::RecordedRequest& refusal) {
  return fmt::format("The order was never sent to the legacy. Its consumer was told {} {}: {}.",
                     refusal.status, refusal.cause, refusal.detail);
}

std::string summary_of(const Event& event) {
  return what_happened(event) + (event.operator_name.empty() ? "" : " by " + event.operator_name) +
         (event.what == EventType::imported ? with_id(event.legacy_id) : "");
}

std::string line_of(const Event& event) {
  return summary_of(event) + (event.detail.empty() ? "" : "; " + event.detail);
}

std::string reason_of(const BatchFailure& failure) {
  if (!failure.refusal.empty()) return failure.refusal;
  std::string reason = failure.result ? line_of(*failure.result) : "";
  if (failure.ending) reason += (reason.empty() ? "" : ". ") + line_of(*failure.ending);
  return reason.empty() ? "The ledger does not have the reason" : reason;
}

std::string summary_of(const db::Outage& outage) {
  const bool is_of_deletes = outage.call == Verb::remove;
  const std::string start = date_and_time(outage.started_at);
  if (!outage.ended_at)
    return fmt::format("The legacy has {} since {} UTC.", is_of_deletes ? "failed DELETEs" : "been down",
                       start);
  const std::string end = date_and_time(*outage.ended_at);
  return fmt::format("The legacy {} from {} to {} UTC.", is_of_deletes ? "failed DELETEs" : "was down", start,
                     end.starts_with(start.substr(0, 11)) ? end.substr(11) : end);
}

std::string summary_of(const OutageReport& report) {
  const std::int64_t waited = report.waited.total();
  if (waited == 0) return summary_of(report.outage);
  const Batch fate{.orders = report.waited};
  const std::int64_t placed = report.waited[State::confirmed];
  return fmt::format("{} {} waited: {}.", summary_of(report.outage), counted(waited, "order"),
                     placed < waited ? fmt::format("{} placed, {} under way, {} not placed", placed,
                                                   fate.under_way(), fate.failed())
                     : waited == 1   ? "it was placed"
                                     : "all were placed");
}

}  // namespace order_proxy::reports
