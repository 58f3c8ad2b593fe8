#pragma once

#include "support/operator.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::test {

class OnEitherLedger : public Operator, public testing::WithParamInterface<std::string> {
 protected:
  OnEitherLedger() {
    if (GetParam() == "postgresql") server.emplace().serve(proxy);
  }

  std::string sql(const std::string& statement) const {
    const std::string rows = server ? server->sql(statement) : sqlite(statement);
    return rows.substr(0, rows.find_last_not_of('\n') + 1);
  }

  std::optional<Postgresql> server;
};

}  // namespace order_proxy::test
