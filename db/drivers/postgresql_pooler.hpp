#pragma once

#include <functional>

#include "db/drivers/postgresql_session.hpp"

namespace order_proxy::sql {

/// Throws if `session` goes through a pooler that shares its server process with other clients, as PgBouncer
/// does in transaction mode. Call it first on a new session: it leaves no lock, prepared statement or setting
/// for those clients to inherit. Behind a pooler it needs a second session for a moment.
void require_own_server_process(Session& session, const std::function<Session()>& connect_again);

}  // namespace order_proxy::sql
