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

/// Hears what a migration does next, in a few words.
using OnProgress = std::function<void(std::string_view step)>;

/// Brings the ledger up to the format `target`, within the caller's transaction.
void migrate(
    sql::Connection& connection, const KeySource& keys = nullptr, int target = current_format(),
    const OnProgress& on_progress = [](std::string_view) {});

/// The rows of the table `facts`. What is known of one resource is in db/ledger/resources.hpp.
namespace fact {
/// The ledger's own keys, wrapped by the operator's.
inline constexpr std::string_view kKeys = "keys";
/// The route of the orders that were confirmed before format 3, which did not keep theirs.
inline constexpr std::string_view kFormerRoute = "former_route";
/// The settings that identify consumers, under consumer scope.
inline constexpr std::string_view kIdentity = "identity";
/// In a backup only: when it was made.
inline constexpr std::string_view kBackup = "backup";
/// The ledger that has taken this one's place.
inline constexpr std::string_view kMovedTo = "moved_to";
/// The id of the first order whose key and legacy id may not be filed yet (db/ledger/late_indexes.hpp).
inline constexpr std::string_view kUnfiledFrom = "unfiled_from";
/// Written to see whether writing works.
inline constexpr std::string_view kProbe = "probe";

/// `Loaded::epoch`, unless that is 0.
inline constexpr std::string_view kEpoch = "epoch";
/// `Loaded::broken_epoch`, unless that is 0.
inline constexpr std::string_view kBrokenEpoch = "broken_epoch";
/// `Loaded::broken_at`, in milliseconds.
inline constexpr std::string_view kBrokenAt = "broken_at";
/// The latest epoch that began with a gap for which no replica can vouch, unless that is 0.
inline constexpr std::string_view kDoubtedEpoch = "doubted_epoch";
/// The history is shown to be whole from this epoch on, unless that is 0.
inline constexpr std::string_view kWholeSince = "whole_since";
/// The last heartbeat, in milliseconds.
inline constexpr std::string_view kTendedAt = "tended_at";
/// PostgreSQL's timeline at the last heartbeat.
inline constexpr std::string_view kTimeline = "timeline";
/// When PostgreSQL had started, at the last heartbeat.
inline constexpr std::string_view kServerStart = "server_start";
/// Present from a clean shutdown to the next heartbeat.
inline constexpr std::string_view kShutDown = "shut_down";

/// Present from when a replica finds commits missing, or a restore begins, until a restore is finished.
inline constexpr std::string_view kLostCommits = "lost_commits";
/// The last restore, in milliseconds.
inline constexpr std::string_view kRestoredAt = "restored_at";
}  // namespace fact

std::optional<std::string> read_fact(sql::Connection& connection, std::string_view name);
/// Nothing if the fact is missing, or is no number.
std::optional<std::int64_t> read_number(sql::Connection& connection, std::string_view name);
/// No value erases the fact.
void write_fact(sql::Connection& connection, std::string_view name, std::optional<std::string_view> value);

}  // namespace order_proxy::db
