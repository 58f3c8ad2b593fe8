#pragma once

#include "support/operator.hpp"

namespace order_proxy::test {

class History : public Operator {
 protected:
  // Leaves an order that the legacy has created, and whose consumer has stopped waiting.
  void leave_unclaimed(Proxy& service, const std::string& reference) {
    legacy.script("POST", reference, {.after = kHeld});
    const Connection waiting = service.get_through({reference});
    ASSERT_EQ(service.await(reference, "in_doubt"), "in_doubt");
    legacy.release();
    ASSERT_EQ(service.await(reference, "unclaimed"), "unclaimed");
  }

  // With these, an unclaimed order stays for as long as the test likes.
  const Settings keeping{{"lookup-url", lookup_url()}, {"claim-window", "1h"}, {"deadline", "2s"}};
  // With these, it is purged soon, if the ledger's history allows.
  const Settings purging{{"claim-window", "0s"}, {"deadline", "2s"}, {"settle", "2s"}};
};

}  // namespace order_proxy::test
