#pragma once

#include <set>
#include <string>
#include <vector>

#include "order_proxy/order.hpp"

namespace order_proxy {

/// The settings that the rules depend on, with their defaults. docs/settings.md says what each means to a
/// user.
struct Policy {
  Duration deadline = std::chrono::seconds{25};
  Duration claim_window = deadline;  ///< May be `kForever`.
  Duration settle = std::chrono::minutes{5};
  Scope scope = Scope::global;
  /// Stands for the legacy's URLs. An order that was sent under others is not deleted under these.
  std::string route;
  bool has_lookup = false;
  bool looks_up_by_path = false;  ///< The lookup holds the reference in its URL's path.
  bool deletes_by_path = false;   ///< So does the DELETE.
  /// Which parts of a reference stand in either path, counted from 1. The whole reference is 0.
  std::set<std::size_t> parts_in_paths;
  /// The DELETE holds the reference in its URL's query, or in a filter of its body.
  bool deletes_by_query = false;
  bool deletes_by_id = false;  ///< The DELETE holds the legacy's id.
  bool id_is_in_path = false;
  bool deletes_by_record = false;  ///< The DELETE holds a value of the order's record, such as a revision.
  bool changes_case = false;       ///< The legacy changes the letter case of a reference when it saves it.
  /// What a GET of the DELETE's URL is good for.
  enum class DeleteUrl {
    shows_order,  ///< It may show the order that the DELETE would remove.
    is_lookup,    ///< The same, and the lookup is that very GET.
    is_action,    ///< Nothing: the legacy deletes by another method, and might do so on a GET as well.
  } delete_url = DeleteUrl::shows_order;
  /// What a path can address beside ASCII letters and digits. No value stands for any character.
  std::optional<std::string> reference_characters = "-_";
  /// The names of the query parameters that select no tenant, so that a lookup or a DELETE may lack them.
  std::vector<std::string> harmless_query;
  bool accepts_duplicates = false;
  bool atomic_create = false;
  bool no_delete = false;
  bool has_service_credential = false;
  /// Lookups and DELETEs carry the proxy's own credential, from [credential], in place of the client keys.
  bool has_own_credential = false;
  bool own_credential_cancels = false;  ///< Even the DELETE that cancels a confirmed order carries it.
  bool hold_blind_deletes = false;
  /// A token or a gateway names each consumer, so it stays the same when its credential changes.
  bool names_consumers = false;
  /// Other processes serve the ledger too, so a call that this one did not make may yet be answered.
  bool replicated = false;
  /// After a restore, until the calls that the ledger has forgotten must have closed.
  Instant no_posts_before = Instant::min();

  int max_attempts = 10;
  Duration give_up_after = std::chrono::hours{24};
  std::int64_t max_queued = 1'000'000;  ///< Per consumer.
  std::int64_t max_stranger_bytes = 256 << 20;
};

}  // namespace order_proxy
