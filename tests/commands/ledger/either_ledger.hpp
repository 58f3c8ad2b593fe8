#pragma once

#include "support/either_ledger.hpp"
#include "support/operator.hpp"

namespace order_proxy::test {

using OnEitherLedger = WithEitherLedger<Operator>;

}  // namespace order_proxy::test
