#include "commands/submit/batch.hpp"

#include <csignal>

#include "commands/submit/verdict.hpp"
#include "util/http/headers.hpp"
#include "util/http/url.hpp"
#include "util/text/units.hpp"

namespace order_proxy::submit {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostOpenBytes = 32U << 20U;
/// What an open order takes beside its body.
constexpr std::size_t kOverhead = 2048;
/// Entries that need no request are taken in bursts of this many, between which signals are heard.
constexpr int kBurst = 1000;
constexpr Duration kIdleLook = 10ms;
constexpr Duration kSweepInterval = 1s;
constexpr Duration kFirstBackoff = 500ms;
constexpr Duration kLongestBackoff = 10s;

std::size_t weight_of(const Item& item) {
  return kOverhead + (item.body ? item.body->size() : 0);
}

}  // namespace

Batch::Batch(Settings settings, Manifest& manifest, ResultsFile& results)
    : settings_(std::move(settings)), manifest_(manifest), results_(results) {}

Tally Batch::run() {
  loop_.on_signals({SIGINT, SIGTERM}, [this](int /*signal*/) { stop("the run was interrupted"); });
  loop_.run_soon([this] {
    tick();
    advance();
  });
  loop_.run();
  tally_.total = manifest_.total();
  return tally_;
}

void Batch::advance() {
  if (is_stopped_) return;
  int started = 0;
  while (started < kBurst && in_flight_ < settings_.concurrency && loop_.now() >= paused_until_ &&
         start_next())
    ++started;
  const bool is_idle = open_.empty() && tally_[Ending::accepted] == 0;
  if (is_idle && manifest_.has_ended()) return loop_.stop();
  if (is_idle) advanced_at_ = loop_.now();
  advance_timer_.after(started == kBurst ? 0ms : kIdleLook, [this] { advance(); });
}

// Repeats come first: a late order waits only so long to be claimed.
bool Batch::start_next() {
  if (!repeats_.empty() && repeats_.begin()->first <= loop_.now()) {
    send(open_.at(repeats_.extract(repeats_.begin()).mapped()).item);
    return true;
  }
  if (open_bytes_ >= kMostOpenBytes || refusals_in_a_row_ >= settings_.concurrency) return false;
  // Polls get a quarter of the requests, so that results and the time left show from the start.
  if (polls_in_flight_ < settings_.concurrency / 4 && poll_next()) return true;
  return take_from_input() || poll_next();
}

bool Batch::take_from_input() {
  auto item = manifest_.next();
  if (!item) return false;
  if (item->body) {
    begin(std::move(*item));
  } else {
    record_unsent(*item);
    if (item->result.outcome == Ending::invalid) progress_.report(item->result);
  }
  return true;
}

// The proxy places a consumer's orders in turn, so the cursor asks about them in the same sequence. Each poll
// waits a second for its order, and that is all that a slow order costs a sweep.
bool Batch::poll_next() {
  if (tally_[Ending::accepted] == 0) return false;
  if (cursor_ > manifest_.last_read() && loop_.now() >= next_sweep_at_) {
    cursor_ = first_accepted_;
    next_sweep_at_ = loop_.now() + kSweepInterval;
  }
  while (cursor_ <= manifest_.last_read()) {
    const std::int64_t order = cursor_++;
    if (open_.contains(order)) continue;
    if (results_.is_accepted(order)) {
      begin({results_.find(order).value()});
      return true;
    }
    if (order == first_accepted_) ++first_accepted_;
  }
  return false;
}

void Batch::begin(Item item) {
  open_bytes_ += weight_of(item);
  const std::int64_t order = item.result.order;
  send(open_.emplace(order, Open{std::move(item)}).first->second.item);
}

void Batch::send(const Item& item) {
  HttpClient::Outgoing request{item.body ? "POST" : "GET", settings_.orders_url, credential_.headers(),
                               item.body, settings_.timeout};
  if (find_header(request.headers, "User-Agent") == nullptr) request.headers.push_back(kUserAgent);
  request.headers.push_back({"Idempotency-Key", item.result.key});
  if (item.body) {
    if (find_header(request.headers, "Content-Type") == nullptr)
      request.headers.push_back({"Content-Type", usual_content_type(item.format)});
    request.headers.push_back({"Batch-Id", item.result.batch});
    if (settings_.is_async) request.headers.push_back({"Prefer", "respond-async"});
  } else {
    request.url += "/" + percent_encoded(item.result.reference);
    request.headers.push_back({"Prefer", "wait=1"});
    ++polls_in_flight_;
  }
  ++in_flight_;
  client_.send(std::move(request),
               [this, order = item.result.order, edition = credential_.edition()](const CallResult& call) {
                 if (is_stopped_) return;
                 --in_flight_;
                 on_answer(order, edition, call);
                 advance_timer_.after({}, [this] { advance(); });
               });
}

void Batch::on_answer(std::int64_t order, int edition, const CallResult& call) {
  Open& open = open_.at(order);
  Result& result = open.item.result;
  const bool is_poll = !open.item.body;
  if (is_poll) --polls_in_flight_;
  if (credential_.can_be_renewed() && calls_for_another_credential(call, edition > 0, result))
    return await_credential(open, edition);
  refusals_in_a_row_ = 0;
  if (edition == credential_.edition() && proxy_awaits_credential(call)) credential_.renew();
  const Next next = is_poll ? judge_poll(call, result) : judge_post(call, settings_.is_async, result);
  if (next == Next::repeat) return repeat_later(open, call);

  failures_in_a_row_ = 0;
  if (!is_poll || next == Next::done) {
    if (is_poll) --tally_[Ending::accepted];
    record(result);
    if (next == Next::done && result.outcome != Ending::placed) progress_.report(result);
    advanced_at_ = loop_.now();
  }
  open_bytes_ -= weight_of(open.item);
  open_.erase(order);
}

void Batch::repeat_later(Open& open, const CallResult& call) {
  Result& result = open.item.result;
  progress_.report_retry(result, loop_.now());
  result.answer.clear();  // It may be large, and many orders may wait.

  // While other orders get through, this one has only lost the race for a slot. If it waited longer each
  // time, the legacy would stand idle at the end of the batch.
  if (std::exchange(open.failed_at, loop_.now()) < advanced_at_ && was_not_sent(call)) open.failures = 0;
  // A repeat after a 504 costs the legacy nothing, and may be what saves the order from being purged.
  const int doublings = call.status() == 504 ? 0 : std::min(open.failures++, 5);
  const Duration backoff = std::min<Duration>(kFirstBackoff * (1 << doublings), kLongestBackoff);
  const Duration jitter{std::uniform_int_distribution<std::int64_t>(0, backoff.count() / 2)(jitter_)};
  repeats_.emplace(loop_.now() + std::max(call.retry_after, backoff) + jitter, result.order);

  // In an outage, the rest of the input would only join the orders that wait.
  if (is_general_trouble(call) && ++failures_in_a_row_ >= settings_.concurrency)
    paused_until_ = loop_.now() + 1s;
}

// Other orders go on until so many are refused in a row that it cannot be about this one.
void Batch::await_credential(Open& open, int edition) {
  if (edition != credential_.edition()) {
    repeats_.emplace(loop_.now(), open.item.result.order);
    return;
  }
  progress_.report_retry(open.item.result, loop_.now());
  refused_.push_back(open.item.result.order);
  ++refusals_in_a_row_;
  credential_.renew();
}

void Batch::repeat_refused() {
  for (const std::int64_t order : std::exchange(refused_, {})) repeats_.emplace(loop_.now(), order);
  refusals_in_a_row_ = 0;
}

void Batch::record(const Result& result) {
  results_.add(result);
  ++tally_[result.outcome];
}

void Batch::record_unsent(const Item& item) {
  if (item.body || item.is_news) results_.add(item.result);
  if (item.is_earlier) ++tally_.from_earlier_runs;
  ++tally_[item.result.outcome];
}

void Batch::tick() {
  tally_.total = manifest_.total();
  progress_.show(tally_, loop_.now());
  if (loop_.now() - advanced_at_ < settings_.patience) return tick_timer_.after(200ms, [this] { tick(); });

  const std::string why = "no order came any further in " + format_duration(settings_.patience);
  progress_.say("giving up: " + why + " (--patience)");
  stop(why);
}

void Batch::stop(std::string_view why) {
  is_stopped_ = true;
  for (auto& [order, open] : open_) {
    Result& result = open.item.result;
    if (!open.item.body) continue;
    result.detail = std::string(why) + (result.detail.empty() ? "" : "; the last try: " + result.detail);
    record(result);
  }
  // A file can be accounted for to its end; a pipe may never end.
  while (auto item = manifest_.total() ? manifest_.next() : std::nullopt) {
    if (item->body) item->result.detail = std::string(why) + " before its turn";
    record_unsent(*item);
  }
  loop_.stop();
}

}  // namespace order_proxy::submit
