#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "support/operator.hpp"
#include "support/postgresql.hpp"

namespace order_proxy::test {

inline const Headers kQueue{{"Prefer", "respond-async"}};

// The table of a resource that is placed at this legacy, and looked up there.
inline std::string table_of(const std::string& name, const Legacy& legacy, const std::string& more = "") {
  return fmt::format("[resource.{0}]\nlegacy-url = '{1}'\nlookup-url = '{1}/{{reference}}'\n{2}\n", name,
                     legacy.url(), more);
}

inline Order as_refund(Order order) {
  order.target = "/v2/refund";
  return order;
}

// `order` is placed at `legacy`, and `refund` at `refunds`.
class TwoResources : public Operator {
 protected:
  TwoResources() {
    proxy.imports_at_start = false;
    configure();
  }

  void write_config(const std::string& toml) {
    proxy.set({{"config", proxy.folder().write("proxy.toml", toml)}});
  }
  void configure(const std::string& of_refund = "", const std::string& of_order = "") {
    write_config(table_of("order", legacy, of_order) + table_of("refund", refunds, of_refund));
  }

  Reply about_refund(const std::string& method, const std::string& reference,
                     Headers headers = {{"X-Api-Key", kAcme}}) const {
    return call(proxy.port(), {method, "/v2/refund/" + reference, std::move(headers)});
  }
  [[nodiscard]] bool refund_becomes(const std::string& reference, const std::string& state) const {
    return eventually([&] { return about_refund("GET", reference).json()["state"] == state; });
  }

  // "resource/reference" of each order that matches, sorted.
  Strings named(Words filter = {}) const {
    filter.insert(filter.begin(), {"list", "--format", "jsonl"});
    Strings names;
    for (const Json& order : Json::parse_lines(ledger(filter)))
      names.push_back(order["resource"].text() + "/" + order["reference"].text());
    std::ranges::sort(names);
    return names;
  }

  Legacy refunds;
};

}  // namespace order_proxy::test
