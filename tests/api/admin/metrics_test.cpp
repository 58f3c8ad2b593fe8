#include <algorithm>
#include <sstream>

#include "admin_rig.hpp"

namespace order_proxy::test {
namespace {

class Metrics : public AdminRig {
 protected:
  // Each series, with its labels and without `order_proxy_`.
  std::map<std::string, double> scrape() const {
    constexpr std::string_view kPrefix = "order_proxy_";
    std::map<std::string, double> series;
    std::istringstream lines(get("/metrics").body);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with('#')) continue;
      EXPECT_TRUE(line.starts_with(kPrefix)) << line;
      const std::size_t space = line.rfind(' ');
      series[line.substr(kPrefix.size(), space - kPrefix.size())] = std::stod(line.substr(space));
    }
    return series;
  }

  // A scrape leaves out what the loop or the ledger is slow to tell.
  std::map<std::string, double> whole_scrape() const {
    std::map<std::string, double> all;
    EXPECT_TRUE(eventually([&] {
      all = scrape();
      return all.contains("fences") && all.contains("active_orders");
    }));
    return all;
  }

  [[nodiscard]] bool reaches(const std::string& series, double value) const {
    return eventually([&] {
      const auto all = scrape();
      return all.contains(series) && all.at(series) == value;
    });
  }
};

TEST_F(Metrics, CountWhatHappened) {
  proxy.start({{"claim-window", "0s"}});
  const std::size_t series_at_start = whole_scrape().size();
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  make_late("PO-2");
  make_stuck({"PO-3"});

  const auto all = whole_scrape();
  for (const auto& [series, value] :
       std::map<std::string, double>{{R"(requests_total{outcome="forwarded"})", 1},
                                     {R"(requests_total{outcome="replayed"})", 1},
                                     {R"(requests_total{outcome="deadline-exceeded"})", 1},
                                     {R"(requests_total{outcome="legacy-failed"})", 1},
                                     {"request_duration_seconds_count", 4},
                                     {R"(legacy_calls_total{method="POST",result="2xx"})", 2},
                                     {R"(legacy_calls_total{method="POST",result="5xx"})", 1},
                                     {R"(legacy_calls_total{method="DELETE",result="2xx"})", 1},
                                     {R"(legacy_latency_seconds_count{method="POST"})", 3},
                                     {"overdue_posts_total", 1},
                                     {R"(transitions_total{state="confirmed"})", 1},
                                     {R"(transitions_total{state="compensated"})", 1},
                                     {R"(troubles_total{trouble="held"})", 1},
                                     {R"(stuck_orders{trouble="held"})", 1},
                                     {R"(oldest_unsettled_seconds{kind="active"})", 0},
                                     {"ledger_writable", 1},
                                     {"ledger_readable", 1},
                                     {"settle_seconds", 60}}) {
    EXPECT_EQ(all.at(series), value) << series;
  }
  EXPECT_GE(all.at("request_duration_seconds_sum"), 2.99);
  EXPECT_GT(all.at(R"(oldest_unsettled_seconds{kind="stuck"})"), 0);
  EXPECT_EQ(all.size(), series_at_start);
  EXPECT_FALSE(contains(get("/metrics").body, "PO-"));
}

TEST_F(Metrics, ShowWhatIsUnderWay) {
  proxy.start({{"deadline", "1m"}, {"settle", "1m"}});
  legacy.script("POST", "PO-1", {.after = kHeld});
  const Connection waiting = proxy.begin({"PO-1"});
  ASSERT_TRUE(arrives("POST", "PO-1"));
  const auto all = whole_scrape();
  for (const char* series :
       {R"(calls_in_flight{method="POST"})", "waiting_requests", "fences", "active_orders"})
    EXPECT_EQ(all.at(series), 1) << series;
}

TEST_F(Metrics, ShowTheSizeOfTheLedgersLog) {
  proxy.start();
  const double before = whole_scrape().at("ledger_log_bytes");
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  const double after = whole_scrape().at("ledger_log_bytes");
  EXPECT_GT(after, before);
  EXPECT_LE(after, read_file(proxy.ledger_location() + "-wal").size());
}

TEST_F(Metrics, ShowAnOpenBreaker) {
  proxy.start({{"breaker-failures", "2"}});
  legacy.go_down();
  for (const char* reference : {"A", "B", "C"}) EXPECT_EQ(proxy.post({reference}).status, 503);
  EXPECT_GE(whole_scrape().at("open_breakers"), 1);
  EXPECT_GE(whole_scrape().at("breaker_openings_total"), 1);
}

TEST_F(Metrics, AnswerWhileTheLedgerCannotBeWritten) {
  proxy.start();
  ASSERT_EQ(run({{"prlimit", "--fsize=4096", "--pid", std::to_string(proxy.process().pid())}}).status, 0);
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "503 not-sent");
  EXPECT_TRUE(reaches("ledger_writable", 0));
  EXPECT_GE(scrape().at("ledger_failures_total"), 1);
}

TEST_F(Metrics, LeaveOutWhatCannotBeRead) {
  proxy.start();
  hide_ledger();
  const auto all = scrape();
  EXPECT_EQ(all.at("ledger_readable"), 0);
  EXPECT_FALSE(all.contains("active_orders"));
  EXPECT_TRUE(all.contains("open_breakers"));
  put_ledger_back();
  EXPECT_TRUE(reaches("ledger_readable", 1));
}

TEST_F(Metrics, NameTheLedgerAndItsLegacy) {
  const auto info_of = [](const Proxy& process) {
    const std::string all = call(process.admin_port(), {"GET", "/metrics"}).body;
    const std::size_t at = all.find("\norder_proxy_legacy_info") + 1;
    return all.substr(at, all.find('\n', at) - at);
  };
  proxy.unset("legacy-url").start({{"legacy-url", legacy.url() + "?key=hunter2"}});
  const std::string info = info_of(proxy);
  const std::string id = info.substr(info.find('"') + 1, 16);
  const std::string address = legacy.url().substr(std::string_view("http://").size());
  EXPECT_EQ(info, "order_proxy_legacy_info{ledger=\"" + id + "\",legacy=\"" + address + "\"} 1");
  EXPECT_TRUE(scrape().contains("ledger_info{ledger=\"" + id + "\"}"));
  proxy.stop();
  proxy.start();
  EXPECT_EQ(info_of(proxy), info);

  Proxy other(legacy);
  other.start();
  EXPECT_TRUE(contains(info_of(other), address));
  EXPECT_FALSE(contains(info_of(other), id));
}

TEST_F(Metrics, AreWhatTheAlertsUseAndTheManualLists) {
  proxy.start();
  std::string served;
  ASSERT_TRUE(eventually([&] {
    served = get("/metrics").body;
    return contains(served, "order_proxy_fences") && contains(served, "order_proxy_active_orders");
  }));
  const std::string rules = read_file(in_checkout("deploy/prometheus/alerts.yml"));
  const auto each_after = [](const std::string& text, const std::string& start, const auto& check) {
    EXPECT_TRUE(contains(text, start));
    for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at)) {
      at += start.size();
      check(text.substr(at, text.find_first_of(" {[),\n", at) - at));
    }
  };
  each_after(rules, "order_proxy_", [&](const std::string& name) {
    EXPECT_TRUE(contains(served, "TYPE order_proxy_" + name + " "));
  });
  each_after(read_file(in_checkout("deploy/prometheus/dashboard.json")), "order_proxy_",
             [&](const std::string& name) { EXPECT_TRUE(contains(served, "\norder_proxy_" + name)); });
  each_after(rules,
             "- alert: ", [runbook = read_file(in_checkout("docs/runbook.md"))](const std::string& name) {
               EXPECT_TRUE(contains(runbook, "## " + name + "\n"));
             });
  each_after(served, "TYPE order_proxy_",
             [manual = read_file(in_checkout("docs/admin.md"))](const std::string& name) {
               EXPECT_TRUE(contains(manual, "`" + name + "`"));
             });
}

using Tracing = Rig;

TEST_F(Tracing, ATraceparentReachesTheLegacyAndTheLog) {
  const std::string trace = "00-5d1c9f0e7a3b4c28b6e4d2a19c07f583-1f6a3e9c5b7d2048-01";
  proxy.start();
  legacy.script("POST", "PO-1", {.status = 500});
  const Reply reply = proxy.post({.reference = "PO-1", .headers = {{"traceparent", trace}}});
  ASSERT_TRUE(arrives("DELETE", "PO-1"));
  for (const Call& call : legacy.calls()) EXPECT_EQ(call.header("traceparent"), trace) << call.method;

  ASSERT_EQ(proxy.post({.reference = "PO-2", .headers = {{"traceparent", "not-a-trace"}}}).status, 201);
  proxy.stop();
  const auto lines = Json::parse_lines(proxy.log());
  EXPECT_TRUE(std::ranges::any_of(lines, [&](const Json& line) {
    return line["traceparent"] == trace && line["request_id"] == *reply.header("X-Proxy-Request-Id");
  })) << proxy.log();
  EXPECT_FALSE(contains(proxy.log(), "not-a-trace"));
}

}  // namespace
}  // namespace order_proxy::test
