#pragma once

#include <optional>
#include <string>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"

namespace order_proxy::db {

/// The format version that this release writes: the number of its last migration.
int current_format();

/// The format version of the ledger behind this connection, or 0 if the database is empty. Writes nothing.
/// Throws if it holds something else, or a ledger of a later release.
int read_format(sql::Connection& connection);

/// Gives a migration the ledger's keys. Without them it leaves sealed values in their old format, which will
/// do only for a copy that nobody unseals.
using KeySource = std::function<std::optional<Keys>()>;

/// Brings the ledger up to the format `target`, within the caller's transaction.
void migrate(sql::Connection& connection, const KeySource& keys = nullptr, int target = current_format());

/// The rows of the table `facts`.
namespace fact {
inline constexpr std::string_view kKeys = "keys";          ///< The ledger's own keys, wrapped.
inline constexpr std::string_view kRoute = "route";        ///< `Policy::route` at the last start.
inline constexpr std::string_view kIdentity = "identity";  ///< What names consumers, under consumer scope.
inline constexpr std::string_view kAwaitsImport = "awaits_import";  ///< Present from a restore to an import.
inline constexpr std::string_view kPaused = "paused";               ///< Present while no new call may go out.
inline constexpr std::string_view kBackup = "backup";               ///< In a backup only: when it was made.
inline constexpr std::string_view kProbe = "probe";                 ///< Written to see whether writing works.
inline constexpr std::string_view kLostCommits = "lost_commits";    ///< From a witness's report to a restore.
inline constexpr std::string_view kRestoredAt = "restored_at";      ///< The last restore, in milliseconds.
inline constexpr std::string_view kMovedTo = "moved_to";  ///< The ledger that has taken this one's place.
}  // namespace fact

std::optional<std::string> read_fact(sql::Connection& connection, std::string_view name);
/// No value erases the fact.
void write_fact(sql::Connection& connection, std::string_view name, std::optional<std::string_view> value);

}  // namespace order_proxy::db
