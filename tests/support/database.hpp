#pragma once

namespace order_proxy::test {

// What a test's ledger is kept in.
enum class Database { sqlite, postgresql };

}  // namespace order_proxy::test
