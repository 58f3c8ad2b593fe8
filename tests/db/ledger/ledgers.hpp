// The fixtures of the conformance suite: what holds for `EitherLedger` holds for SQLite and PostgreSQL alike.
#pragma once

#include <gtest/gtest.h>

#include "db/ledger/open.hpp"
#include "support/database.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::db {

using namespace std::chrono_literals;

inline constexpr WallTime kNow{Duration{1'800'000'000'000}};

class LedgerFixture : public testing::Test {
 protected:
  explicit LedgerFixture(test::Database database);

  Store open() const { return open_store(location, IfMissing::create); }
  /// Why the ledger cannot be opened, or nothing if it can.
  [[nodiscard]] std::string refusal(IfMissing if_missing = IfMissing::create) const;
  /// A connection that has not looked at what the database holds.
  [[nodiscard]] std::unique_ptr<sql::Connection> connect() const;

  test::TempFolder folder;
  std::optional<test::Postgresql> server;
  Location location;
};

class EitherLedger : public testing::WithParamInterface<test::Database>, public LedgerFixture {
 protected:
  EitherLedger() : LedgerFixture(GetParam()) {}
};

#define ON_BOTH_LEDGERS(Suite)                                                                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(test::Database::sqlite, test::Database::postgresql), \
                           [](const auto& run) { return run.index == 0 ? "sqlite" : "postgresql"; })

Order order_of(OrderId id, const std::string& reference, State state = State::pending);
Order queued_order(OrderId id, const std::string& consumer, WallTime due_at);
Event event_of(const Order& order, int number);

/// Gives the fence a version that no other commit of this process has.
Commit change(const Fence& before, std::vector<Order> orders, Writes writes = {});
/// The first commit of the fence that is named as the order's reference.
Commit create(const Order& order, Writes writes = {});

Outcome commit(Store& store, const Commit& commit);
Fence load(Store& store, const std::string& fence);

/// The first column, one row a line.
std::string rows(sql::Connection& connection, std::string_view statement,
                 std::initializer_list<sql::Value> parameters = {});

/// What `work` throws.
std::optional<sql::Error::Kind> failure_of(const std::function<void()>& work);

}  // namespace order_proxy::db
