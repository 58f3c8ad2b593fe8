#pragma once

#include <filesystem>
#include <vector>

#include "core/protocol/takeover.hpp"
#include "db/ledger/sealing.hpp"

namespace order_proxy::db {

/// A small file in the host's memory that says how far a ledger file has been written. A volume that goes
/// back to a snapshot does not take the mark with it, so the next process can tell. The mark is never synced:
/// it has to outlive the process, and not the host.
///
/// It is kept in `RUNTIME_DIRECTORY`, or else in /dev/shm. Failures are thrown as `sql::Error`.
class Mark {
 public:
  /// Creates an empty mark if this ledger has none at this path.
  Mark(const std::string& ledger_path, const Keys& keys);
  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;
  ~Mark();

  /// One run, or two while a run takes over from another. None if the mark is empty or unreadable.
  [[nodiscard]] std::vector<protocol::RunCount> read() const;
  void write(const std::vector<protocol::RunCount>& runs) const;
  /// Makes the file anew if somebody has removed it. Write after this.
  void renew();

  /// Removes this user's marks, of any ledger, that have not been written for `age`.
  void remove_others_older_than(Duration age) const;

 private:
  std::filesystem::path path_;
  int file_ = -1;
};

}  // namespace order_proxy::db
