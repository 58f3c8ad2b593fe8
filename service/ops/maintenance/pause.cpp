#include "ops/maintenance/pause.hpp"

#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "ops/maintenance/amending.hpp"
#include "order_proxy/clock.hpp"
#include "util/json/writer.hpp"
#include "util/text/units.hpp"

namespace order_proxy::maintenance {
namespace {

/// With a reason it pauses, and without one it resumes.
bool set_pause(sql::Connection& connection, const std::string& reason, const std::string& by) {
  const bool pauses = !reason.empty();
  const WallTime now = wall_clock();
  sql::Transaction transaction(connection, sql::Access::write);
  if (db::read_fact(connection, db::fact::kPaused).has_value() == pauses) return false;
  const std::string fact = json_object({{"since", format_time(now)}, {"operator", by}, {"reason", reason}});
  db::write_fact(connection, db::fact::kPaused,
                 pauses ? std::optional<std::string_view>(fact) : std::nullopt);
  connection.send(
      "INSERT INTO pauses VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
      {db::millis(now), std::string_view(pauses ? "paused" : "resumed"), by, sql::text_or_null(reason)});
  transaction.commit();
  return true;
}

}  // namespace

bool pause(sql::Connection& connection, const std::string& reason, const std::string& by) {
  check_reason(reason);
  return set_pause(connection, reason, by);
}

bool resume(sql::Connection& connection, const std::string& by) {
  return set_pause(connection, "", by);
}

}  // namespace order_proxy::maintenance
