#pragma once

#include <gtest/gtest.h>

#include "support/postgresql.hpp"

namespace order_proxy::test {

/// The fixture on the ledger that the parameter names: "sqlite" or "postgresql".
template <class Fixture>
class WithEitherLedger : public Fixture, public testing::WithParamInterface<std::string> {
 protected:
  WithEitherLedger() {
    if (GetParam() == "postgresql") server.emplace().serve(this->proxy);
  }

  std::string sql(const std::string& statement) const {
    const std::string rows = server ? server->sql(statement) : this->sqlite(statement);
    return rows.substr(0, rows.find_last_not_of('\n') + 1);
  }

  std::optional<Postgresql> server;
};

}  // namespace order_proxy::test
