#include "ops/reports/forms.hpp"

#include "core/protocol/advice.hpp"
#include "core/protocol/amend.hpp"
#include "db/ledger/counters.hpp"
#include "ops/reports/sentences.hpp"
#include "util/text/units.hpp"

namespace order_proxy::reports {
namespace {

using Value = Field::Value;

template <class Enum>
Value name_or_null(std::optional<Enum> value) {
  return value ? Value{name_of(*value)} : Value{nullptr};
}

Value null_if_zero(std::int64_t number) {
  return number != 0 ? Value{number} : Value{nullptr};
}

Value millis_or_null(std::optional<Duration> duration) {
  return duration ? Value{duration->count()} : Value{nullptr};
}

std::string time_or_empty(std::optional<WallTime> time) {
  return time ? format_time(*time) : "";
}

/// The event that says that the proxy was restarted during a call has no meaning, since nothing was heard.
bool leaves_its_call_open(const Event& event) {
  if (event.call.value_or(Verb::lookup) == Verb::lookup) return false;
  return event.meaning ? leaves_open(*event.meaning) : event.what == EventType::unanswered;
}

std::string outage_json(const db::Outage& outage, std::vector<Field> more) {
  const std::string started_at = format_time(outage.started_at);
  const std::string last_failure_at = format_time(outage.last_failure_at);
  const std::string ended_at = time_or_empty(outage.ended_at);
  more.insert(more.end(), {{"call", name_of(outage.call)},
                           {"cause", outage.cause},
                           {"failed_calls", outage.failed_calls},
                           {"started_at", started_at},
                           {"last_failure_at", last_failure_at},
                           {"ended_at", null_if_empty(ended_at)},
                           {"resource", outage.resource.text}});
  return json_object(more);
}

std::string latency_json(const Latency& latency) {
  const std::string histogram = json_array(latency.steps, [](const auto& step) {
    return json_object({{"above_ms", db::step_before(step.first).count()},
                        {"within_ms", step.first.count()},
                        {"answers", step.second}});
  });
  return json_object({{"answers", latency.answers()},
                      {"p50_ms", millis_or_null(latency.within(0.5))},
                      {"p90_ms", millis_or_null(latency.within(0.9))},
                      {"p99_ms", millis_or_null(latency.within(0.99))},
                      {"max_ms", millis_or_null(latency.within(1))},
                      {"histogram", RawJson{histogram}}});
}

}  // namespace

void describe(const Order& order, const OnFields& take) {
  const auto advice = order.stuck_reason ? protocol::advice(*order.stuck_reason) : protocol::Advice{};
  take(std::to_array<Field>({{"reference", order.reference.text},
                             {"consumer", null_if_empty(order.consumer.text)},
                             {"state", name_of(order.state)},
                             {"attempts", std::int64_t{order.attempts}},
                             {"legacy_id", may_exist(order) ? null_if_empty(order.legacy_id) : nullptr},
                             {"batch", null_if_empty(order.batch)},
                             {"created_at", format_time(order.created_at)},
                             {"updated_at", format_time(order.updated_at)},
                             {"tombstone", order.tombstone},
                             {"trouble", name_or_null(order.stuck_reason)},
                             {"why", null_if_empty(advice.why)},
                             {"what_to_do", null_if_empty(advice.what_to_do)},
                             {"id", std::to_string(order.id)},
                             {"phase", name_of(phase_of(order.state))},
                             {"version", protocol::version_of(order)},
                             {"awaits_credential", order.awaits_credential()},
                             {"resource", order.resource.text}}));
}

void describe(const Event& event, const OnFields& take) {
  take(std::to_array<Field>({{"number", std::int64_t{event.number}},
                             {"at", format_time(event.at)},
                             {"attempt", std::int64_t{event.attempt}},
                             {"what", name_of(event.what)},
                             {"call", name_or_null(event.call)},
                             {"status", null_if_zero(event.status)},
                             {"took_ms", millis_or_null(event.took)},
                             {"state", name_of(event.state)},
                             {"legacy_id", null_if_empty(event.legacy_id)},
                             {"request_id", null_if_empty(event.request_id)},
                             {"detail", null_if_empty(event.detail)},
                             {"meaning", name_or_null(event.meaning)},
                             {"leaves_open", leaves_its_call_open(event)},
                             {"operator", null_if_empty(event.operator_name)},
                             {"call_serial", null_if_zero(event.serial)},
                             {"summary", summary_of(event)}}));
}

void describe(const Batch& batch, const OnFields& take) {
  take(std::to_array<Field>({{"batch", batch.name},
                             {"consumer", batch.consumer.text},
                             {"started_at", format_time(batch.started_at)},
                             {"duration_ms", (batch.ended_at - batch.started_at).count()},
                             {"orders", batch.orders.total()},
                             {"confirmed", batch.orders[State::confirmed]},
                             {"failed", batch.failed()},
                             {"under_way", batch.under_way()},
                             {"replayed", batch.replayed},
                             {"resource", batch.resource.text}}));
}

void describe(const BatchFailure& failure, const OnFields& take) {
  take(std::to_array<Field>({{"reference", failure.reference.text},
                             {"consumer", failure.consumer.text},
                             {"state", name_of(failure.state)},
                             {"state_now", name_or_null(failure.state_now)},
                             {"status", null_if_zero(failure.status)},
                             {"cause", null_if_empty(failure.cause)},
                             {"reason", reason_of(failure)},
                             {"resource", failure.resource.text}}));
}

void describe(const Webhook& webhook, const OnFields& take) {
  const bool is_waiting = webhook.delivery == Delivery::waiting;
  take(std::to_array<Field>({{"at", format_time(webhook.at)},
                             {"reference", webhook.reference.text},
                             {"type", webhook.type()},
                             {"consumer", webhook.consumer.text},
                             {"delivery", name_of(webhook.delivery)},
                             {"tries", std::int64_t{webhook.tries}},
                             {"result", null_if_empty(webhook.result)},
                             {"updated_at", format_time(webhook.updated_at)},
                             {"due_at", null_if_empty(is_waiting ? format_time(webhook.due_at) : "")},
                             {"id", webhook.id},
                             {"resource", webhook.resource.text}}));
}

void describe(const OrderGauges& gauges, const OnFields& take) {
  std::vector<Field> stuck;
  stuck.reserve(gauges.stuck.size());
  for (const auto& [stuck_reason, orders] : gauges.stuck) stuck.push_back({name_of(stuck_reason), orders});
  take(std::to_array<Field>({{"stuck", RawJson{json_object(stuck)}},
                             {"active", gauges.active},
                             {"backlog", gauges.backlog},
                             {"oldest_active", null_if_empty(time_or_empty(gauges.oldest_active))},
                             {"oldest_stuck", null_if_empty(time_or_empty(gauges.oldest_stuck))},
                             {"oldest_queued", null_if_empty(time_or_empty(gauges.oldest_queued))},
                             {"awaits_import", gauges.awaits_import},
                             {"pause", RawJson{gauges.pause.value_or("null")}}}));
}

std::string to_json(const ByState& orders) {
  std::vector<Field> fields;
  fields.reserve(orders.size());
  for (std::size_t n = 0; n < orders.size(); ++n) fields.push_back({kNames<State>.at(n), orders.at(n)});
  return json_object(fields);
}

std::string to_json(const Batch& batch) {
  return to_json(batch, {{"states", RawJson{to_json(batch.orders)}}});
}

std::string to_json(const db::RecordedRequest& refusal) {
  return json_object({{"reference", refusal.reference.text},
                      {"consumer", refusal.consumer.text},
                      {"batch", null_if_empty(refusal.batch)},
                      {"status", refusal.status},
                      {"cause", refusal.cause},
                      {"detail", refusal.detail},
                      {"times", refusal.times},
                      {"last_at", format_time(refusal.last_at)},
                      {"summary", summary_of(refusal)},
                      {"resource", refusal.resource.text}});
}

std::string to_json(const WebhookCounts& counts) {
  return json_object(
      {{"consumer", counts.consumer.text}, {"waiting", counts.waiting}, {"failed", counts.failed}});
}

std::string to_json(const History& history) {
  const std::string open_calls = json_array(history.order.progress.open_calls, [](const OpenCall& call) {
    return json_string(name_of(call.verb));
  });
  std::vector<Field> objections;
  objections.reserve(history.objections.size());
  for (const auto& [verdict, objection] : history.objections)
    objections.push_back({verdict, objection ? Value{*objection} : nullptr});
  return to_json(history.order, {{"summary", summary_of(history)},
                                 {"has_error_texts", !history.sealed_error_texts.empty()},
                                 {"objections", RawJson{json_object(objections)}},
                                 {"open_calls", RawJson{open_calls}},
                                 {"purged_ids", RawJson{json_array(history.purged_ids(), json_string)}},
                                 {"events", RawJson{array_of(history.events)}},
                                 {"webhooks", RawJson{array_of(history.webhooks)}}});
}

std::string to_json(const Stats& stats) {
  const std::string over_time = json_array(stats.over_time, [](const Stats::Period& period) {
    return json_object({{"start", format_time(period.start)}, {"states", RawJson{to_json(period.orders)}}});
  });
  const std::string outages = json_array(stats.outages, [](const OutageReport& report) {
    return outage_json(report.outage,
                       {{"summary", summary_of(report)}, {"waited", RawJson{to_json(report.waited)}}});
  });
  return json_object({{"orders", stats.orders.total()},
                      {"states", RawJson{to_json(stats.orders)}},
                      {"replayed", stats.replayed},
                      {"turned_away", stats.turned_away},
                      {"posts", stats.posts},
                      {"overdue", stats.overdue},
                      {"timeout_rate", stats.timeout_rate()},
                      {"unanswered", stats.unanswered},
                      {"unanswered_posts", stats.unanswered_posts()},
                      {"recovered", stats.recovered},
                      {"purged", stats.purged},
                      {"post_latency", RawJson{latency_json(stats.post_latency)}},
                      {"delete_latency", RawJson{latency_json(stats.delete_latency)}},
                      {"suggested_settle_ms", millis_or_null(stats.suggested_settle())},
                      {"outages", RawJson{outages}},
                      {"period_ms", stats.period.count()},
                      {"over_time", RawJson{over_time}}});
}

std::string to_json(const Gauges& gauges) {
  const std::string resources = json_array(gauges.resources, [](const auto& entry) {
    return to_json(entry.second, {{"name", entry.first.text}});
  });
  const std::string holdups = json_array(gauges.holdups, [](const Holdup& holdup) {
    return json_object({{"consumer", null_if_empty(holdup.consumer.text)},
                        {"cause", holdup.cause},
                        {"requests", holdup.requests},
                        {"first_at", format_time(holdup.first_at)},
                        {"last_at", format_time(holdup.last_at)},
                        {"resource", holdup.resource.text}});
  });
  const std::string outages = json_array(gauges.outages, [](const db::Outage& outage) {
    return outage_json(outage, {{"summary", summary_of(outage)}});
  });
  const std::string receivers = json_array(gauges.failing_receivers, [](const FailingReceiver& receiver) {
    return json_object({{"consumer", receiver.consumer.text},
                        {"failure", receiver.failure},
                        {"gone", receiver.is_gone},
                        {"since", format_time(receiver.since)},
                        {"waiting", receiver.waiting}});
  });
  const std::string awaited = json_array(gauges.awaited_credentials, [](const AwaitedCredential& one) {
    return json_object(
        {{"consumer", one.consumer.text}, {"orders", one.orders}, {"resource", one.resource.text}});
  });
  return to_json<OrderGauges>(gauges, {{"webhooks_waiting", gauges.webhooks_waiting},
                                       {"webhooks_failed", gauges.webhooks_failed},
                                       {"resources", RawJson{resources}},
                                       {"holdups", RawJson{holdups}},
                                       {"outages", RawJson{outages}},
                                       {"awaited_credentials", RawJson{awaited}},
                                       {"failing_receivers", RawJson{receivers}}});
}

}  // namespace order_proxy::reports
