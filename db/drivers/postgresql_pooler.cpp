#include "db/drivers/postgresql_pooler.hpp"

namespace order_proxy::sql {
namespace {

/// In a busy pool, a round may look like sessions of their own by chance.
constexpr int kPoolerRounds = 8;

std::int64_t server_process_of(Session& session) {
  std::int64_t process = 0;
  session.run_script("SELECT pg_backend_pid()", [&](const Row& row) { process = row.integer(0); });
  return process;
}

}  // namespace

// A pool that reuses its latest server process gives both sessions the same one. A pool that rotates gives
// one session two different ones.
void require_own_server_process(Session& session, const std::function<Session()>& connect_again) {
  // A pooler makes up the process id that it greets a client with.
  if (server_process_of(session) == session.greeted_process()) return;

  // RDS Proxy gives a client a server process of its own from the first SET on. PgBouncer keeps this one
  // setting for each client, so it reaches no other.
  session.run_script("SET application_name = 'order-proxy'");
  const std::int64_t own = server_process_of(session);
  Session other = connect_again();
  for (int round = 0; round < kPoolerRounds; ++round) {
    if (server_process_of(session) == own && server_process_of(other) != own) continue;
    throw Error(Error::Kind::failed,
                "a pooler shares its sessions among clients, as PgBouncer does in transaction mode, and the "
                "ledger needs sessions of its own: connect directly, or set pool_mode = session");
  }
}

}  // namespace order_proxy::sql
