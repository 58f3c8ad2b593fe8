// What the tests of the operator's commands share.
#pragma once

#include "support/rig.hpp"

namespace order_proxy::test {

using Strings = std::vector<std::string>;

class Operator : public Rig {
 protected:
  // The output of a command that must succeed.
  std::string ledger(const Words& words, const std::string& input = "") const {
    const Output output = proxy.ledger(words, input);
    EXPECT_EQ(output.status, 0) << output;
    return output.out;
  }

  Strings listed(Words filter = {}) const {
    filter.insert(filter.begin(), {"list", "--format", "jsonl"});
    Strings references;
    for (const Json& order : Json::parse_lines(ledger(filter)))
      references.push_back(order["reference"].text());
    return references;
  }

  // The newest order under the reference.
  Json shown(const std::string& reference) const {
    const auto orders = Json::parse_lines(proxy.ledger({"show", reference, "--format", "jsonl"}).out);
    return orders.empty() ? Json() : orders.back();
  }

  Json stats(Words filter = {}) const {
    filter.insert(filter.begin(), {"stats", "--format", "jsonl"});
    return Json::parse(ledger(filter));
  }

  void place(const Order& order) const { ASSERT_EQ(proxy.post(order).outcome(), "201"); }

  // The legacy saves the order and says 500, so the DELETE is blind. Something must hold that back.
  void make_stuck(const Order& order) {
    legacy.script("POST", order.reference, {.status = 500});
    EXPECT_EQ(proxy.post(order).outcome(), "502 legacy-failed");
    ASSERT_EQ(proxy.await(order.reference, "stuck", order.client), "stuck");
  }

  std::string dump() const { return call(legacy.port(), {.target = "/orders.csv"}).body; }

  std::string sqlite(const std::string& statement, const std::string& file = "orders.db") const {
    const Output output = run({{"sqlite3", "-cmd", ".timeout 10000", proxy.folder() / file, statement}});
    EXPECT_EQ(output.status, 0) << output;
    return output.out;
  }

  // In place of starting the service.
  void fill(int orders, const std::string& over = "28d") const {
    const Output output =
        run({{built("fill-ledger"), proxy.ledger_location(), std::to_string(orders), "--over", over},
             proxy.environment});
    ASSERT_EQ(output.status, 0) << output;
  }
};

inline testing::AssertionResult ends(const Output& output, int status, std::string_view words) {
  if (output.status != status) return testing::AssertionFailure() << output;
  return contains(output.out + output.err, words);
}

}  // namespace order_proxy::test
