#include "support/proxy.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <csignal>
#include <utility>

namespace order_proxy::test {
namespace {

Settings overridden(Settings settings, const Settings& changes) {
  for (const auto& [name, value] : changes) settings.erase(name);
  settings.insert(changes.begin(), changes.end());
  return settings;
}

Request about(const std::string& method, const std::string& reference, const std::string& client) {
  return {method, "/v2/order/" + percent_encoded(reference), {{"X-Api-Key", client}}};
}

bool is_final(int status) {
  return status != 0 && status != 408 && status != 425 && status != 429 && status < 500;
}

}  // namespace

Reply past_stalls(const std::function<Reply()>& ask) {
  // Half of kShortDeadline, which is how long a request waits for a slot.
  constexpr std::chrono::milliseconds kShortestStall{500};
  Reply reply;
  std::ignore = eventually([&] {
    const auto asked = std::chrono::steady_clock::now();
    reply = ask();
    return reply.outcome() != "503 not-sent" || std::chrono::steady_clock::now() - asked < kShortestStall;
  });
  return reply;
}

Request Order::request() const {
  Request request{"POST", target, headers};
  request.body = body.value_or(
      fmt::format(R"({{"orderRef":{},"quantity":{}}})", Json::string(reference).dump(), quantity));
  if (!practice::find_header(headers, "Content-Type")) {
    request.headers.emplace_back("Content-Type", "application/json");
  }
  if (!client.empty()) request.headers.emplace_back("X-Api-Key", client);
  if (!key.empty()) request.headers.emplace_back("Idempotency-Key", key);
  return request;
}

Proxy::Proxy(const practice::Legacy& legacy)
    : legacy_(legacy), settings_{{"legacy-url", legacy.url()}, {"reference", "/orderRef"},
                                 {"connect-timeout", "20s"},   {"ledger", folder_ / "orders.db"},
                                 {"listen", port_.address()},  {"admin-listen", admin_port_.address()}} {
  set(kPatient);
}

Proxy::~Proxy() {
  if (process_) kill();
  for (const char* sign : {"Sanitizer", "runtime error:"}) {
    EXPECT_EQ(earlier_log_.find(sign), std::string::npos) << "a sanitizer reported a fault";
  }
  if (testing::Test::HasFailure()) {
    constexpr std::size_t kTail = 8000;
    const std::size_t skipped = earlier_log_.size() - std::min(earlier_log_.size(), kTail);
    fmt::print("The end of the service's log:\n{}\n", earlier_log_.substr(skipped));
  }
}

Proxy& Proxy::set(const Settings& settings) {
  settings_ = overridden(settings_, settings);
  return *this;
}

Proxy& Proxy::unset(const std::string& name) {
  settings_.erase(name);
  return *this;
}

Proxy& Proxy::reloadable(const std::set<std::string>& names) {
  reloadable_ = names;
  return *this;
}

std::string Proxy::write_config(const Settings& settings) const {
  std::string toml;
  for (const auto& [name, value] : settings) {
    if (reloadable_.contains(name)) toml += fmt::format("{} = '{}'\n", name, value);
  }
  if (const auto own = settings.find("config"); own != settings.end()) toml += read_file(own->second);
  return folder_.write("reloadable.toml", toml);
}

Command Proxy::serve(Settings settings) const {
  if (!reloadable_.empty()) {
    settings = overridden(settings, {{"config", write_config(settings)}});
    for (const std::string& name : reloadable_) settings.erase(name);
  }
  Words words = wrapper;
  words.insert(words.end(), {built("order-proxy"), "serve"});
  for (const auto& [name, value] : settings) {
    words.push_back("--" + name);
    if (!value.empty()) words.push_back(value);
  }
  const auto file = settings.find("config");
  const bool file_has_lookup =
      file != settings.end() && read_file(file->second).find("lookup-url") != std::string::npos;
  if (!settings.contains("lookup-url") && !settings.contains("no-lookup") && !file_has_lookup)
    words.emplace_back("--no-lookup");
  Command command{.words = words, .environment = environment, .folder = folder_.path()};
  command.environment.try_emplace("RUNTIME_DIRECTORY", host_memory().path());
  return command;
}

void Proxy::launch(const Settings& settings) {
  if (process_ && process_->running()) throw std::logic_error("the service is already running");
  if (process_) kill();
  set(settings);
  process_.emplace(serve(settings_));
}

void Proxy::start(const Settings& settings) {
  launch(settings);
  const bool settled = eventually([this] { return !process_->running() || get("/readyz").status == 200; });
  if (!settled || !process_->running()) throw std::runtime_error("the service did not start:\n" + log());
  if (settings_.contains("ledger") && !settings_.contains("lookup-url") &&
      std::exchange(imports_at_start, false))
    ledger({"import", "-"}, "reference\n");
}

void Proxy::reload(const Settings& settings) {
  for (const auto& [name, value] : settings) {
    if (!reloadable_.contains(name)) throw std::logic_error(name + " is not reloadable");
  }
  set(settings);
  write_config(settings_);
  const std::size_t before = process_->err().size();
  process_->signal(SIGHUP);
  if (!eventually([&] { return process_->err().find("\"reloaded\"", before) != std::string::npos; }))
    throw std::runtime_error("the service did not reload:\n" + log());
}

Output Proxy::refusal(const Settings& settings) const {
  Output output = run(serve(overridden(settings_, settings)));
  EXPECT_TRUE(output.status > 0 && output.status < 126) << "expected a refusal, got " << output;
  return output;
}

int Proxy::end_with(int signal) {
  process_->signal(signal);
  const Output output = process_->wait();
  process_.reset();
  earlier_log_ += output.out + output.err;
  EXPECT_TRUE(output.status < 128 || output.status == 128 + SIGKILL)
      << "the service died of signal " << output.status - 128;
  return output.status;
}

int Proxy::kill() {
  return end_with(SIGKILL);
}

int Proxy::stop() {
  return end_with(SIGTERM);
}

std::string Proxy::log() const {
  return process_ ? earlier_log_ + process_->out() + process_->err() : earlier_log_;
}

Output Proxy::ledger(const Words& words, const std::string& input) const {
  Words command{built("order-proxy"), "ledger"};
  command.insert(command.end(), words.begin(), words.end());
  command.insert(command.end(), {"--ledger", ledger_location()});
  return run({command, environment, input, folder_.path()});
}

Reply Proxy::get(const std::string& target, const Headers& headers) const {
  return call(port(), {"GET", target, headers});
}

Reply Proxy::post(const Order& order) const {
  return call(port(), order.request());
}

Reply Proxy::insist(const Order& order) const {
  return past_stalls([&] { return post(order); });
}

Connection Proxy::begin(const Order& order) const {
  Connection connection(port());
  connection.send(order.request());
  return connection;
}

Connection Proxy::get_through(const Order& order) const {
  const int before = legacy_.count("POST", order.reference);
  std::optional<Connection> connection = begin(order);
  const bool arrived = eventually([&] {
    if (legacy_.count("POST", order.reference) > before) return true;
    if (connection->receive(std::chrono::milliseconds{0}).status != 0) connection.emplace(begin(order));
    return false;
  });
  if (!arrived) throw std::runtime_error("the legacy got no POST of " + order.reference);
  return std::move(*connection);
}

Reply Proxy::persist(const Order& order) const {
  Reply reply;
  std::ignore = eventually([&] {
    reply = post(order);
    return is_final(reply.status);
  });
  return reply;
}

Reply Proxy::status(const std::string& reference, const std::string& client) const {
  return past_stalls([&] { return call(port(), about("GET", reference, client)); });
}

Reply Proxy::cancel(const std::string& reference, const std::string& client) const {
  return call(port(), about("DELETE", reference, client));
}

std::string Proxy::state(const std::string& reference, const std::string& client) const {
  const Reply reply = status(reference, client);
  return reply.status == 200 ? reply.json()["state"].text() : reply.outcome();
}

std::string Proxy::await(const std::string& reference, const std::string& wanted,
                         const std::string& client) const {
  std::string seen;
  std::ignore = eventually([&] {
    seen = state(reference, client);
    return seen == wanted;
  });
  return seen;
}

}  // namespace order_proxy::test
