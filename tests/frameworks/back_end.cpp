#include "frameworks/back_end.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace order_proxy::test {

BackEnd::BackEnd(std::string name)
    : name_(std::move(name)),
      shim_({{"node", in_checkout("tests/frameworks/shim.mjs"), std::to_string(shim_port_.number()),
              std::to_string(port_.number())}}) {
  start();
  if (!eventually([&] { return call(shim_port_.number(), {.target = "/shim"}).status == 200; }))
    throw std::runtime_error("the shim did not start:\n" + shim_.err());
}

void BackEnd::start() {
  process_.emplace(Command{
      {in_checkout("tests/frameworks/start"), name_, std::to_string(port_.number()), folder_.path()}});
  if (!eventually([&] { return !process_->running() || list().status == 200; }, 2 * kPatience) ||
      !process_->running())
    throw std::runtime_error(name_ + " did not start. Has scripts/install-frameworks run?\n" +
                             process_->err());
}

void BackEnd::set(const Faults& faults) const {
  const std::string json =
      fmt::format(R"({{"lost":{},"delayed":{},"delayMs":{},"methods":["{}"],"seed":{}}})", faults.lost,
                  faults.delayed, faults.delay.count(), fmt::join(faults.methods, R"(",")"), faults.seed);
  if (call(shim_port_.number(), {"PUT", "/shim", {}, json}).status != 200)
    throw std::runtime_error("the shim took no faults");
}

Headers BackEnd::credential() const {
  return name_ == "django" ? Headers{{"Authorization", "Token practice"}} : Headers{};
}

std::multiset<std::string> BackEnd::references() const {
  const Reply reply = list();
  if (reply.status != 200) throw std::runtime_error(name_ + " did not list its orders");
  Json orders = reply.json();
  if (name_ == "django" || name_ == "feathers") orders = orders[name_ == "django" ? "results" : "data"];
  std::multiset<std::string> references;
  for (const Json& order : orders.items()) references.insert(order["orderRef"].text());
  return references;
}

int BackEnd::count(const std::string& fate) const {
  const Json count = call(shim_port_.number(), {.target = "/shim"}).json()[fate];
  return count.missing() ? 0 : std::stoi(count.text());
}

}  // namespace order_proxy::test
