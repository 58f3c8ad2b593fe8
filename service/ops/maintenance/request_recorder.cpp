#include "ops/maintenance/request_recorder.hpp"

#include <utility>

#include "core/protocol/reference.hpp"
#include "ops/logging/log.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

constexpr Duration kWriteInterval{100};
constexpr std::size_t kRequestsInLot = 500;
/// These bound the memory while the ledger cannot be written.
constexpr std::size_t kMostLots = 100;
constexpr std::size_t kMostAccepted = 100'000;
constexpr std::size_t kLongestDetail = 300;
/// So much of a body tells it from others, and takes the event loop no time.
constexpr std::size_t kDigestedBytes = 64U << 10U;

/// Fills in how the request ended. False if it is certainly counted by an attempt of its own.
bool fill_outcome(db::RecordedRequest& row, const Reply& reply) {
  return std::visit(
      Match{[&](const Forwarded& forwarded) {
              row.replayed = forwarded.replayed;
              row.state = is_success(row.status) ? State::confirmed : State::rejected;
              return forwarded.replayed || !is_success(row.status);
            },
            [&](const Standing& standing) {
              row.replayed = true;
              if (is_settled(standing.state)) row.state = standing.state;
              return true;
            },
            [&](const Problem& problem) {
              // These two are no refusals: the request has waited for an order whose outcome is yet to come.
              if (problem.code == Code::deadline_exceeded || problem.code == Code::legacy_failed) return true;
              row.state =
                  row.status >= 500 || problem.code == Code::queue_full ? State::not_sent : State::rejected;
              row.cause = name_of(problem.code);
              row.detail = problem.detail;
              return true;
            },
            [](Gone) { return false; }},
      reply);
}

}  // namespace

void RequestRecorder::recorded(const Order& order, const Event& event) {
  if (event.what == EventType::accepted && !order.batch.empty() && accepted_.size() < kMostAccepted)
    accepted_.insert(event.request_id);
  // A queued order has no request that would be turned away.
  if (event.state == State::queued && event.meaning && is_inconclusive(*event.meaning)) {
    note_holdup(order.resource, order.consumer, order.reference,
                event.status != 0 ? "the legacy answered " + std::to_string(event.status) : event.detail);
  }
}

void RequestRecorder::answered(const Request& request, const Reply& reply, int status) {
  if (request.kind != Request::Kind::place || request.consumer.text.empty()) return;
  if (request.batch.empty() ? !std::holds_alternative<Problem>(reply) : accepted_.erase(request.id) > 0)
    return;
  db::RecordedRequest row{.batch = request.batch,
                          .consumer = request.consumer,
                          .reference = request.reference,
                          .status = status,
                          .resource = request.resource};
  if (!fill_outcome(row, reply) || (row.batch.empty() && row.cause.empty())) return;
  if (row.reference.text.empty() ||
      (!row.batch.empty() && !row.cause.empty() && row.state == State::rejected)) {
    const std::string_view body = request.body ? *request.body : request.id;
    row.digest = to_hex(bytes_of(keys_.digest("refused\n" + std::string(body.substr(0, kDigestedBytes)))));
  }
  if (row.reference.text.empty()) {
    row.reference = {as_utf8(request.malformed_reference)};
    // Nothing could find a request that has neither a batch nor a reference.
    if (row.batch.empty() && row.reference.text.empty()) return;
    row.body = row.digest;
  }
  add(std::move(row));
}

void RequestRecorder::breaker_changed(const ResourceName& resource, const ConsumerId& consumer, bool open) {
  if (open)
    note_holdup(resource, consumer, {}, "calls to the legacy keep failing, so the breaker has opened");
}

void RequestRecorder::note_holdup(const ResourceName& resource, const ConsumerId& consumer,
                                  const Reference& reference, std::string detail) {
  add({.consumer = consumer,
       .reference = reference,
       .state = State::not_sent,
       .cause = std::string(name_of(Code::not_sent)),
       .detail = std::move(detail),
       .times = 0,
       .resource = resource});
}

void RequestRecorder::add(db::RecordedRequest request) {
  if (lots_.empty() || lots_.back().written.valid() || lots_.back().requests->size() == kRequestsInLot) {
    if (lots_.size() == kMostLots) {
      if (!std::exchange(is_failing_, true))
        log::warning("requests_not_recorded", {{"detail", "they come faster than the ledger takes them"}});
      return;
    }
    lots_.push_back({std::make_shared<std::vector<db::RecordedRequest>>()});
  }
  request.fence = protocol::fence_of(request.reference, request.resource);
  request.detail = as_utf8(request.detail.substr(0, kLongestDetail));
  request.first_at = request.last_at = clock_.wall();
  lots_.back().requests->push_back(std::move(request));
  plan_round();
}

void RequestRecorder::plan_round() {
  if (std::exchange(has_round_planned_, true)) return;
  timer_.after(kWriteInterval, [this] {
    has_round_planned_ = false;
    take_back();
    // While the writer is behind, the lots fill up.
    if (std::ranges::none_of(lots_, [](const Lot& lot) { return lot.written.valid(); })) hand_over();
    if (!lots_.empty()) plan_round();
  });
}

void RequestRecorder::take_back() {
  for (Lot& lot : lots_) {
    if (!lot.written.valid() || lot.written.wait_for(Duration::zero()) != std::future_status::ready) continue;
    try {
      lot.written.get();
      lot.requests.reset();
    } catch (const sql::Error& error) {
      if (!std::exchange(is_failing_, true))
        log::warning("requests_not_recorded", {{"detail", error.what()}});
    }
  }
  std::erase_if(lots_, [](const Lot& lot) { return !lot.requests; });
  if (lots_.empty()) is_failing_ = false;
}

void RequestRecorder::hand_over() {
  for (Lot& lot : lots_) {
    if (lot.written.valid()) continue;
    lot.written = writer_.submit(
        [requests = lot.requests](db::Store& store) { db::record_requests(store, *requests); });
    // One lot is enough to find out whether a ledger that fails works again.
    if (is_failing_) return;
  }
}

}  // namespace order_proxy
