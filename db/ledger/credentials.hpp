#pragma once

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"
#include "order_proxy/ledger.hpp"

namespace order_proxy::db {

/// `Ledger::share_credentials`. It only reads, unless there is a credential to keep or to erase.
CredentialNews share_credentials(sql::Connection& connection, const Keys& keys, const ResourceName& resource,
                                 const NewestCredentials& offers);

}  // namespace order_proxy::db
