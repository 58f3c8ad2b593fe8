#include "db/history/heartbeat.hpp"

#include "db/drivers/server.hpp"
#include "db/history/witnesses.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/units.hpp"

namespace order_proxy::db {
namespace {

constexpr Duration kShortestInterval{10};
constexpr Duration kLongestInterval = std::chrono::seconds{10};
/// A mark is of no use after --longest-outage. Another ledger's may be longer than ours, so marks get a day.
constexpr Duration kLifeOfMarks = std::chrono::days{1};
/// A replica that wakes up after this long finds its count gone, and takes that for lost commits.
constexpr Duration kLifeOfRuns = std::chrono::days{30};

/// Replicas' clocks differ, so they all use the server's.
WallTime wall_clock_of(sql::Connection& connection) {
  sql::Server* server = connection.server();
  return server != nullptr ? server->now() : wall_clock();
}

/// The time of the last beat, if there was one. Its row stays locked, so that replicas beat in turn, and only
/// the first finds a gap.
std::optional<WallTime> lock_last_beat(sql::Connection& connection) {
  std::optional<WallTime> last;
  connection.query(
      "INSERT INTO facts VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = facts.value RETURNING "
      "value",
      {fact::kTendedAt, sql::Blob{}}, [&](const sql::Row& row) {
        if (const auto number = parse_count(row.bytes(0))) last = wall_time(*number);
      });
  return last;
}

std::unique_ptr<Mark> open_mark(const Heartbeat::Settings& settings, const Keys& keys) {
  auto mark = std::make_unique<Mark>(settings.path, keys);
  mark->remove_others_older_than(std::max(kLifeOfMarks, settings.longest_outage));
  return mark;
}

int read_epoch(sql::Connection& connection, std::string_view name) {
  return static_cast<int>(read_number(connection, name).value_or(0));
}

/// Brings the facts about epochs up to date with the beat's gap and the witnesses that are still awaited.
/// `lost_epoch` is the latest whose witness has just been given up on.
void write_epochs(sql::Connection& connection, Heartbeat::Beat& beat, int lost_epoch) {
  using enum protocol::Gap::Kind;
  const auto write = [&](std::string_view name, int epoch) {
    write_fact(connection, name, std::to_string(epoch));
  };
  const int doubted_before = read_epoch(connection, fact::kDoubtedEpoch);
  const int whole_before = read_epoch(connection, fact::kWholeSince);

  if (beat.gap) ++beat.epoch;
  const int doubted =
      beat.gap && beat.gap->kind != unvouched ? beat.epoch : std::max(doubted_before, lost_epoch);
  const int whole_since = std::max(doubted, witnesses::latest_awaited_epoch(connection));
  // The new epoch makes a step that was taken in doubt lose its commit, and be taken again.
  beat.has_closed_gap = whole_since < whole_before;
  if (beat.has_closed_gap) ++beat.epoch;

  if (beat.gap || beat.has_closed_gap) write(fact::kEpoch, beat.epoch);
  if (beat.gap && beat.gap->kind == broken) write(fact::kBrokenEpoch, beat.epoch);
  if (doubted != doubted_before) write(fact::kDoubtedEpoch, doubted);
  if (whole_since != whole_before) write(fact::kWholeSince, whole_since);
}

}  // namespace

Heartbeat::Heartbeat(sql::Connection& connection, const Keys& keys, Settings settings)
    : connection_(connection),
      settings_(std::move(settings)),
      run_(connection.server() != nullptr ? nullptr : open_mark(settings_, keys)) {}

Duration Heartbeat::interval() const {
  return std::clamp(settings_.longest_outage / 10, kShortestInterval, kLongestInterval);
}

int Heartbeat::session() const {
  const sql::Server* server = connection_.server();
  return server != nullptr ? server->identity().session : 0;
}

bool Heartbeat::is_overdue() const {
  return session_ != session() || timekeeper_.needs_beat(2 * interval());
}

void Heartbeat::check() {
  run_.check(connection_);
  timekeeper_.follow(connection_);
}

void Heartbeat::check_and_report() {
  timekeeper_.follow(connection_);
  run_.check_and_report(connection_);
}

Heartbeat::Beat Heartbeat::write() {
  const auto last_beat = lock_last_beat(connection_);
  // A run that has lost commits must not vouch for anything.
  if (session_) run_.check(connection_);
  Beat beat{.session = session(), .epoch = read_epoch(connection_, fact::kEpoch)};
  const WallTime now = wall_clock_of(connection_);

  protocol::Findings findings{.was_shut_down = read_fact(connection_, fact::kShutDown).has_value()};
  if (last_beat) findings.untended_for = now - *last_beat;
  if (!session_ && !read_fact(connection_, fact::kServerStart)) run_.succeed_last_run(connection_, findings);
  if (connection_.server() != nullptr) examine_server(findings, beat.epoch + 1);
  beat.gap = protocol::find_gap(findings, settings_.longest_outage, settings_.has_lookup);

  const bool has_company = witnesses::note_departures(connection_, run_.id());
  beat.tick = timekeeper_.write(connection_, {now, last_beat, has_company ? kLongestInterval : kForever});
  run_.tend(connection_, beat.tick.reading.ledger);
  write_epochs(connection_, beat,
               witnesses::forget_runs(connection_, beat.tick.reading.ledger - kLifeOfRuns));
  if (beat.gap && beat.gap->may_hide_calls)
    write_fact(connection_, fact::kBrokenAt, std::to_string(millis(now)));
  if (beat.gap && beat.gap->needs_import) hold_until_import(connection_, Loss::latest_orders);
  write_fact(connection_, fact::kTendedAt, std::to_string(millis(now)));
  if (findings.was_shut_down) write_fact(connection_, fact::kShutDown, std::nullopt);
  return beat;
}

void Heartbeat::examine_server(protocol::Findings& findings, int next_epoch) {
  sql::Server& server = *connection_.server();
  if (session_ != session()) server.announce(run_.id());
  const auto replaces = [&](std::string_view name, const std::optional<std::string>& value) {
    const auto recorded = read_fact(connection_, name);
    if (value && value != recorded) write_fact(connection_, name, *value);
    return value && recorded && value != recorded;
  };
  findings.is_on_another_timeline = replaces(fact::kTimeline, server.identity().timeline);
  findings.has_restarted = replaces(fact::kServerStart, server.identity().started_at);
  findings.awaits_others =
      findings.has_restarted && witnesses::await_others(connection_, run_.id(), next_epoch);

  const auto standing = witnesses::standing_of(connection_, run_.id());
  const auto own_last_beat = timekeeper_.last_beat();
  findings.was_connected = standing && standing->is_connected;
  findings.has_lost_own_beat = own_last_beat && (!standing || standing->tended_at < *own_last_beat);
}

void Heartbeat::written(const Beat& beat) {
  session_ = beat.session;
  timekeeper_.written(beat.tick);
  if (beat.gap) settings_.on_gap(*beat.gap, beat.epoch);
  if (beat.has_closed_gap) settings_.on_vouched(beat.epoch);
  run_.tended();
}

void Heartbeat::shut_down() {
  witnesses::note_departure(connection_, run_.id());
  if (!witnesses::any_is_connected(connection_)) write_fact(connection_, fact::kShutDown, "yes");
}

void forget_tending(sql::Connection& connection) {
  for (const std::string_view name : {fact::kTendedAt, fact::kTimeline, fact::kServerStart})
    write_fact(connection, name, std::nullopt);
  connection.send("DELETE FROM runs");
}

void carry_tending_over(sql::Connection& connection, Duration held_for) {
  const auto last_beat = read_number(connection, fact::kTendedAt);
  if (!last_beat) return;
  write_fact(connection, fact::kTendedAt, std::to_string(*last_beat + held_for.count()));

  // Format 2 recorded no server start. Its last beat was under the present start only if that came first.
  const sql::Server* server = connection.server();
  if (server == nullptr || read_fact(connection, fact::kServerStart)) return;
  const std::string& started_at = server->identity().started_at;
  const bool has_restarted = std::chrono::microseconds{std::stoll(started_at)} > Duration{*last_beat};
  write_fact(connection, fact::kServerStart, has_restarted ? "earlier" : started_at);
}

bool is_served_by_no_other(sql::Connection& connection) {
  lock_last_beat(connection);
  return !witnesses::any_is_connected(connection);
}

bool is_being_tended(sql::Connection& connection) {
  const auto tended_at = read_number(connection, fact::kTendedAt);
  return tended_at && !read_fact(connection, fact::kShutDown) &&
         wall_clock_of(connection) - wall_time(*tended_at) < 3 * kLongestInterval;
}

}  // namespace order_proxy::db
