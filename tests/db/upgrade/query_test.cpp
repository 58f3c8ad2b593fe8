// Release 0.2.0 digested a query as it was sent, where later releases sort its parameters.
#include "core/protocol/payload.hpp"
#include "old_ledgers.hpp"
#include "util/crypto/digest.hpp"

namespace order_proxy::test {
namespace {

class UnsortedQuery : public Operator {
 protected:
  UnsortedQuery() { proxy.environment = Postgresql::environment(); }

  static Order order(const std::string& reference, const std::string& key = "") {
    return {.reference = reference, .key = key, .target = "/v2/order?b=1&a=2"};
  }

  // Gives the order the digest that 0.2.0 would have stored, and binds the key "old-REFERENCE" to it.
  void store_as_released(const std::string& reference) const {
    db::Store store = db::open_store({.where = proxy.ledger_location(), .seal_key = db::parse_key(kSealKey)},
                                     db::IfMissing::refuse);
    const Loaded loaded = store.load(std::array{Load{protocol::fence_of({reference})}}).at(0).value();
    const auto canonical = canonical_form(order(reference).request().body);
    Fence after = loaded.fence;
    auto& stored = after.orders.at(0);
    stored.payload = store.keys().digest("payload\nb=1&a=2\n" + std::get<std::string>(canonical));
    ++after.version;
    const KeyBinding binding{stored.consumer, plain_digest("old-" + reference), stored.payload, stored.id};
    const Commit commit{.before = std::make_shared<const Fence>(loaded.fence),
                        .after = std::make_shared<const Fence>(after),
                        .writes = {.bindings = {binding}},
                        .epoch = loaded.epoch};
    ASSERT_EQ(store.commit(std::array{commit}).at(0), Outcome::ok);
  }
};

TEST_F(UnsortedQuery, OfAnEarlierReleaseIsStillKnownByItsRepeats) {
  proxy.start();
  legacy.script("POST", "PO-2", {.refuse = 422});
  ASSERT_EQ(proxy.post(order("PO-1")).status, 201);
  ASSERT_EQ(proxy.post(order("PO-2")).status, 422);
  proxy.stop();
  for (const char* reference : {"PO-1", "PO-2"}) store_as_released(reference);
  proxy.start();

  for (const char* key : {"", "old-PO-1"})
    EXPECT_EQ(proxy.post(order("PO-1", key)).header("Idempotent-Replayed"), "true") << key;
  // The order's old key and a new one both name the order after its next attempt.
  EXPECT_EQ(proxy.post(order("PO-2", "new")).outcome(), "201");
  for (const char* key : {"old-PO-2", "new"}) {
    const Reply status = proxy.get("/v2/order/PO-2", {{"X-Api-Key", kAcme}, {"Idempotency-Key", key}});
    EXPECT_EQ(status.outcome(), "200") << key;
  }
}

}  // namespace
}  // namespace order_proxy::test
