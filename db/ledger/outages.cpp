#include "db/ledger/outages.hpp"

#include <fmt/format.h>

#include "db/drivers/engine.hpp"
#include "db/ledger/columns.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::db {
namespace {

/// A legacy that fails again within this time has one outage, and not two.
constexpr Duration kShortestRecovery = std::chrono::minutes{1};
/// One replica may be cut off from a legacy that the others reach. So they end its outage only once it has
/// reported no failure for this long.
constexpr Duration kQuietOfOthers = std::chrono::seconds{15};

constexpr std::array kOutageColumns = {
    column<&Outage::resource>("resource"),
    column<&Outage::number>("number"),
    column<&Outage::call>("call"),
    column<&Outage::cause>("cause"),
    column<&Outage::failed_calls>("failed_calls"),
    column<&Outage::started_at>("started_at"),
    column<&Outage::last_failure_at>("last_failure_at"),
    column<&Outage::lapses_at>("lapses_at"),
    column<&Outage::ended_at>("ended_at"),
    column<&Outage::first_order>("first_order"),
};

void write_outage(sql::Connection& connection, const Outage& outage, std::int64_t more_failed_calls) {
  static const std::string kUpsert = fmt::format(
      "INSERT INTO outages AS o ({}) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) "
      "ON CONFLICT (resource, number) DO UPDATE SET call = $3, cause = $4, failed_calls = o.failed_calls + "
      "$5, "
      "last_failure_at = $7, lapses_at = $8, ended_at = $9",
      names_of(kOutageColumns));
  Outage row = outage;
  row.failed_calls = more_failed_calls;
  std::array<sql::Value, kOutageColumns.size()> values;
  std::ranges::transform(kOutageColumns, values.begin(), [&](const auto& one) { return one.value_of(row); });
  connection.engine().write_without_sync(connection, [&] { connection.run(kUpsert, values, nullptr); });
}

/// A report of the outage reads every order from this one on, so it goes back a day at most.
OrderId first_order_to_wait(sql::Connection& connection, const Outage& outage) {
  OrderId first = first_order_id(outage.started_at - std::chrono::minutes{1});
  connection.query(
      fmt::format("SELECT id FROM orders o {} WHERE state = 'queued' AND {} AND id >= $1 AND id < $2 "
                  "AND resource = $3 ORDER BY id LIMIT 1",
                  connection.engine().using_index("orders_by_state"), kInIndexOfStates),
      {first_order_id(outage.started_at - std::chrono::days{1}), first, outage.resource.text},
      [&](const sql::Row& row) { first = row.integer(0); });
  return first;
}

}  // namespace

std::vector<Outage> read_outages(sql::Connection& connection, std::string_view condition,
                                 std::span<const sql::Value> parameters, int limit) {
  std::vector<Outage> outages;
  connection.run(
      fmt::format("SELECT {} FROM outages WHERE {} ORDER BY last_failure_at DESC, number DESC LIMIT {}",
                  names_of(kOutageColumns), condition, limit),
      parameters, [&](const sql::Row& row) {
        Outage& outage = outages.emplace_back();
        read_columns(kOutageColumns, row, outage);
        if (!outage.ended_at && outage.lapses_at < wall_clock()) outage.ended_at = outage.last_failure_at;
      });
  connection.finish();
  return outages;
}

bool report_health(sql::Connection& connection, const HealthReport& report) {
  const std::array parameters{to_sql(report.resource)};
  const std::vector<Outage> rows = read_outages(
      connection, "resource = $1 AND number = (SELECT max(number) FROM outages WHERE resource = $1)",
      parameters, 1);
  Outage latest = rows.empty() ? Outage{.ended_at = WallTime{}} : rows.front();
  const auto end = [&](WallTime at) {
    latest.ended_at = at;
    write_outage(connection, latest, 0);
  };

  if (!report.failing) {
    const WallTime worked_at = report.worked_at.at(static_cast<std::size_t>(latest.call));
    const bool is_over = report.continues || wall_clock() >= latest.last_failure_at + kQuietOfOthers;
    if (!latest.ended_at && worked_at >= latest.last_failure_at && is_over) end(worked_at);
    return !latest.ended_at;
  }
  // Another replica has seen the legacy work since these failures began.
  if (report.continues && latest.ended_at) return false;

  Outage outage = *report.failing;
  const bool is_alike = (outage.call == Verb::remove) == (latest.call == Verb::remove);
  if (!is_alike && !latest.ended_at) {
    if (outage.call == Verb::remove) return true;
    end(outage.started_at);
  }
  if (is_alike && (!latest.ended_at || outage.started_at < *latest.ended_at + kShortestRecovery)) {
    outage.number = latest.number;
    outage.last_failure_at = std::max(outage.last_failure_at, latest.last_failure_at);
  } else {
    outage.number = latest.number + 1;
    outage.first_order = first_order_to_wait(connection, outage);
  }
  write_outage(connection, outage, outage.failed_calls);
  return true;
}

}  // namespace order_proxy::db
