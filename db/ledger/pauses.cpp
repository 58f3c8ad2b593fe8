#include "db/ledger/pauses.hpp"

#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "order_proxy/clock.hpp"
#include "util/json/writer.hpp"
#include "util/text/units.hpp"

namespace order_proxy::db {
namespace {

/// With a reason it pauses, and without one it resumes.
bool set_pause(sql::Connection& connection, std::span<const ResourceName> resources,
               const std::string& reason, const std::string& by) {
  const bool pauses = !reason.empty();
  const WallTime now = wall_clock();
  const std::string note = json_object({{"since", format_time(now)}, {"operator", by}, {"reason", reason}});
  bool has_changed = false;
  sql::Transaction transaction(connection, sql::Access::write);
  lock_resources(connection);
  for (const ResourceName& resource : resources) {
    add_resource(connection, resource);
    if (read_resource(connection, resource).pause.has_value() == pauses) continue;
    has_changed = true;
    connection.send("UPDATE resources SET pause = $2 WHERE name = $1",
                    {resource.text, pauses ? sql::Value{sql::Blob{note}} : nullptr});
    connection.send("INSERT INTO pauses VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                    {millis(now), std::string_view(pauses ? "paused" : "resumed"), resource.text, by,
                     sql::text_or_null(reason)});
  }
  transaction.commit();
  return has_changed;
}

}  // namespace

bool pause(sql::Connection& connection, std::span<const ResourceName> resources, const std::string& reason,
           const std::string& by) {
  return set_pause(connection, resources, reason, by);
}

bool resume(sql::Connection& connection, std::span<const ResourceName> resources, const std::string& by) {
  return set_pause(connection, resources, "", by);
}

}  // namespace order_proxy::db
