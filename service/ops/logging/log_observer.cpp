#include "ops/logging/log_observer.hpp"

#include "ops/logging/log.hpp"

namespace order_proxy {
namespace {

Field::Value null_if_zero(std::int64_t number) {
  return number == 0 ? Field::Value{nullptr} : Field::Value{number};
}

/// Most proxies serve only `order`, so a line names any other resource.
Field::Value null_if_default(const ResourceName& resource) {
  return resource == kDefaultResource ? Field::Value{nullptr} : null_if_empty(resource.text);
}

log::Level level_of(const Event& event) {
  if (event.what == EventType::stuck) return log::Level::error;
  const bool went_wrong = event.what == EventType::unanswered || event.what == EventType::unsent ||
                          event.what == EventType::overdue || event.what == EventType::gave_up ||
                          event.status >= 500;
  return went_wrong ? log::Level::warning : log::Level::info;
}

}  // namespace

void LogObserver::recorded(const Order& order, const Event& event) {
  log::write(level_of(event), name_of(event.what),
             {{"reference", order.reference.text},
              {"resource", null_if_default(order.resource)},
              {"state", name_of(event.state)},
              {"call", null_if_empty(event.call ? name_of(*event.call) : "")},
              {"status", null_if_zero(event.status)},
              {"meaning", null_if_empty(event.meaning ? name_of(*event.meaning) : "")},
              {"took_ms", event.took ? Field::Value{event.took->count()} : nullptr},
              {"legacy_id", null_if_empty(event.legacy_id)},
              {"detail", null_if_empty(event.detail)},
              {"attempt", event.attempt},
              {"consumer", order.consumer.text},
              {"request_id", null_if_empty(event.request_id)}});
}

// An answer that an event has just explained needs no line of its own, unless it has a trace to tie in.
void LogObserver::answered(const Request& request, const Reply& reply, int status) {
  const auto* problem = std::get_if<Problem>(&reply);
  const auto* forwarded = std::get_if<Forwarded>(&reply);
  const bool replayed = forwarded != nullptr && forwarded->replayed;
  if (problem == nullptr && !replayed && request.traceparent.empty()) return;

  log::write(status >= 500 ? log::Level::warning : log::Level::info, replayed ? "replayed" : "replied",
             {{"reference", null_if_empty(request.reference.text)},
              {"resource", null_if_default(request.resource)},
              {"status", status},
              {"code", null_if_empty(problem != nullptr ? name_of(problem->code) : "")},
              {"detail", problem != nullptr ? Field::Value{problem->detail} : nullptr},
              {"consumer", null_if_empty(request.consumer.text)},
              {"request_id", null_if_empty(request.id)},
              {"traceparent", null_if_empty(request.traceparent)}});
}

void LogObserver::breaker_changed(const ResourceName& resource, const ConsumerId& consumer, bool open) {
  log::write(open ? log::Level::error : log::Level::info, open ? "breaker_opened" : "breaker_closed",
             {{"resource", null_if_default(resource)}, {"consumer", null_if_empty(consumer.text)}});
}

// At most one line in five seconds, since the log may be on the disk that is full.
void LogObserver::ledger_failed(std::string_view cause) {
  const Instant now = std::chrono::steady_clock::now();
  if (now < next_failure_line_) return;
  next_failure_line_ = now + std::chrono::seconds{5};
  log::error("ledger_failed", {{"detail", cause}});
}

void LogObserver::ledger_recovered() {
  log::info("ledger_recovered");
}

}  // namespace order_proxy
