#include "browser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>

namespace order_proxy::test {
namespace {

std::string json(std::string_view text) {
  return Json::string(text).dump();
}

std::string capabilities() {
  Words flags{"--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run",
              "--disable-background-networking", "--disable-component-update", "--disable-sync",
              "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1280,900",
              // Over a pipe, the browser ends with its driver, however that ends.
              "--remote-debugging-pipe"};
  // Chromium's sandbox refuses to run as root.
  if (geteuid() == 0) flags.emplace_back("--no-sandbox");
  for (std::string& flag : flags) flag = json(flag);
  return fmt::format(
      R"({{"capabilities":{{"alwaysMatch":{{"acceptInsecureCerts":true,"goog:chromeOptions":{{"args":[{}]}},)"
      R"("goog:loggingPrefs":{{"browser":"WARNING"}},"timeouts":{{"implicit":30000}}}}}}}})",
      fmt::join(flags, ","));
}

}  // namespace

Browser::Browser()
    : driver_({.words = {"chromedriver", fmt::format("--port={}", port_.number())},
               .environment = {{"HOME", home_.path()}, {"TMPDIR", home_.path()}}}) {
  if (!eventually([this] { return call(port_.number(), {"GET", "/status"}).status == 200; }))
    throw std::runtime_error("chromedriver did not start: " + driver_.out() + driver_.err());
  session_ += "/" + command("POST", "", capabilities())["sessionId"].text();
}

Browser::~Browser() {
  call(port_.number(), {"DELETE", session_});
  // Chromium's processes go on writing and removing files for a moment after the session has ended.
  std::ignore = eventually([this] {
    std::error_code error;
    std::filesystem::remove_all(home_.path(), error);
    return !error;
  });
}

Json Browser::command(const std::string& method, const std::string& path, const std::string& body) const {
  const Reply reply = call(port_.number(), {method, session_ + path, {}, body}, 3 * kPatience);
  if (reply.status != 200) throw std::runtime_error(fmt::format("{} {}: {}", path, body, reply.body));
  return reply.json()["value"];
}

void Browser::open(const std::string& url) const {
  command("POST", "/url", fmt::format(R"({{"url":{}}})", json(url)));
}

std::string Browser::find(const std::string& selector) const {
  const Json found =
      command("POST", "/element", fmt::format(R"({{"using":"css selector","value":{}}})", json(selector)));
  return found[found.members().at(0)].text();
}

void Browser::click(const std::string& selector) const {
  // A refresh may replace the element between the finding and the click.
  Reply reply;
  std::ignore = eventually([&] {
    const std::string path = fmt::format("{}/element/{}/click", session_, find(selector));
    reply = call(port_.number(), {"POST", path, {}, "{}"}, 3 * kPatience);
    return reply.json()["value"]["error"] != "stale element reference";
  });
  if (reply.status != 200) throw std::runtime_error(fmt::format("click {}: {}", selector, reply.body));
}

void Browser::press(const std::string& keys) const {
  // The script splits the text into characters, which C++ cannot do as briefly.
  const Json actions =
      evaluate("[...$].flatMap((value) => [{type: 'keyDown', value}, {type: 'keyUp', value}])", keys);
  command("POST", "/actions",
          fmt::format(R"({{"actions":[{{"type":"key","id":"keys","actions":{}}}]}})", actions.dump()));
}

bool Browser::tab_to(const std::string& selector) const {
  find(selector);
  for (int presses = 0; presses < 40; ++presses) {
    press(kTab);
    if (evaluate("document.activeElement.matches($)", selector) == true) return true;
  }
  return false;
}

// A window cannot be made as narrow as a phone.
void Browser::resize(int width, int height) const {
  command("POST", "/goog/cdp/execute",
          fmt::format(R"({{"cmd":"Emulation.setDeviceMetricsOverride",)"
                      R"("params":{{"width":{},"height":{},"deviceScaleFactor":1,"mobile":false}}}})",
                      width, height));
}

void Browser::download_to(const std::string& folder) const {
  command("POST", "/goog/cdp/execute",
          fmt::format(
              R"({{"cmd":"Browser.setDownloadBehavior","params":{{"behavior":"allow","downloadPath":{}}}}})",
              json(folder)));
}

Json Browser::evaluate(const std::string& expression, const std::string& argument) const {
  return command("POST", "/execute/sync",
                 fmt::format(R"({{"script":{},"args":[{}]}})",
                             json("const [$] = arguments; return " + expression), json(argument)));
}

std::string Browser::text(const std::string& selector) const {
  return evaluate("[...document.querySelectorAll($)].map((it) => it.innerText).join('\\n')", selector).text();
}

int Browser::count(const std::string& selector) const {
  return std::stoi(evaluate("document.querySelectorAll($).length", selector).dump());
}

testing::AssertionResult Browser::shows(const std::string& selector, const std::string& part) const {
  if (eventually([&] { return text(selector).find(part) != std::string::npos; }))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << part << "\" is not in " << selector << " of:\n"
                                     << text("body");
}

std::string Browser::complaints() const {
  std::string all;
  for (const Json& entry : command("POST", "/se/log", R"({"type":"browser"})").items()) {
    // The browser also notes each 4xx, which the console expects and handles.
    if (entry["source"] != "network") all += entry["message"].text() + "\n";
  }
  return all;
}

}  // namespace order_proxy::test
