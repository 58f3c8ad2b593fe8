// open-console LEDGER: how long Chromium takes from the console's address to a page with all its data drawn.
// scripts/bench-queries runs it on a large ledger. The console's files are never cached.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "browser.hpp"
#include "support/proxy.hpp"

namespace order_proxy::test {
namespace {

int milliseconds_to_open(const Browser& browser, const std::string& url) {
  const std::string shown = "Math.round(performance.getEntriesByName('shown')[0]?.startTime ?? 0)";
  browser.open("about:blank");
  browser.open(url);
  if (!eventually([&] { return browser.evaluate(shown) != 0; }) || !browser.text("#failure").empty())
    throw std::runtime_error(url + " did not open: " + browser.text("body"));
  return std::stoi(browser.evaluate(shown).dump());
}

void measure(const std::string& ledger) {
  const practice::Legacy legacy;
  Proxy proxy(legacy);
  proxy.start({{"ledger", std::filesystem::absolute(ledger)}});
  const Json purged = call(proxy.admin_port(), {"GET", "/api/orders?state=compensated&limit=1"}).json();
  const std::string reference = purged["orders"].items().at(0)["reference"].text();

  const std::string consumer = call(proxy.admin_port(), {"GET", "/api/batches?batch=batch-1"})
                                   .json()["batches"]
                                   .items()
                                   .at(0)["consumer"]
                                   .text();

  const Browser browser;
  for (const std::string& page : Words{"", "?range=30d", "orders", "order?reference=" + reference, "batches",
                                       "batch?batch=batch-1&consumer=" + consumer, "search?text=PO-AB"}) {
    std::array<int, 9> times{};
    for (int& time : times)
      time = milliseconds_to_open(browser, fmt::format("http://127.0.0.1:{}/#/{}", proxy.admin_port(), page));
    std::ranges::sort(times);
    fmt::print("{:6} {:6}  the console at /#/{}\n", times.at(times.size() / 2), times.back(), page);
  }
}

}  // namespace
}  // namespace order_proxy::test

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: open-console LEDGER");
  order_proxy::test::measure(argv[1]);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "open-console: {}\n", error.what());
  return 1;
}
