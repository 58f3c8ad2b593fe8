#include "db/ledger/pauses.hpp"

#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/clock.hpp"
#include "util/json/writer.hpp"
#include "util/text/units.hpp"

namespace order_proxy::db {
namespace {

/// With a reason it pauses, and without one it resumes.
bool set_pause(sql::Connection& connection, const std::string& reason, const std::string& by) {
  const bool pauses = !reason.empty();
  const WallTime now = wall_clock();
  sql::Transaction transaction(connection, sql::Access::write);
  if (read_fact(connection, fact::kPaused).has_value() == pauses) return false;
  const std::string note = json_object({{"since", format_time(now)}, {"operator", by}, {"reason", reason}});
  write_fact(connection, fact::kPaused, pauses ? std::optional<std::string_view>(note) : std::nullopt);
  connection.send("INSERT INTO pauses VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                  {millis(now), std::string_view(pauses ? "paused" : "resumed"), by,
                   sql::text_or_null(reason), kDefaultResource});
  transaction.commit();
  return true;
}

}  // namespace

bool pause(sql::Connection& connection, const std::string& reason, const std::string& by) {
  return set_pause(connection, reason, by);
}

bool resume(sql::Connection& connection, const std::string& by) {
  return set_pause(connection, "", by);
}

}  // namespace order_proxy::db
