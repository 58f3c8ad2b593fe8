#include "api/tokens/key_source.hpp"

#include <fmt/format.h>

#include "ops/logging/log.hpp"
#include "util/http/headers.hpp"
#include "util/text/file.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLeastBetweenFetches = 1s;
/// A key that its issuer has withdrawn is trusted for this long at most, if the keys can be fetched.
constexpr Duration kMostBetweenFetches = 5min;
constexpr Duration kAfterFailedFetch = 10s;
constexpr Duration kFetchTimeout = 10s;

bool is_url(const std::string& location) {
  return location.find("://") != std::string::npos;
}

HttpClient::Options key_connection(const Config& config) {
  return {.max_answer = 1U << 20U, .ca = config.jwt_ca, .proxy = config.jwt_proxy};
}

}  // namespace

KeySource::KeySource(EventLoop& loop, const Config& config, std::function<void(Fetch, Instant)> on_fetched)
    : loop_(loop),
      location_(config.jwt_keys),
      client_(loop, key_connection(config)),
      on_fetched_(std::move(on_fetched)) {
  try {
    if (!is_url(location_)) keys_ = KeySet(text_ = read_text_file(location_));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("--jwt-keys: {}", error.what()));
  }
  timer_.after(is_url(location_) ? 0s : kMostBetweenFetches, [this] { fetch(); });
}

void KeySource::configure(const Config& config) {
  client_.configure(key_connection(config));
  refresh();
}

void KeySource::refresh() {
  is_wanted_ = true;
  if (is_fetching_) return;
  const auto wait = std::chrono::ceil<Duration>(began_ + kLeastBetweenFetches - loop_.now());
  timer_.after(std::max(wait, Duration::zero()), [this] { fetch(); });
}

void KeySource::fetch() {
  is_fetching_ = true;
  is_wanted_ = false;
  began_ = loop_.now();
  if (is_url(location_)) {
    return client_.send(
        {"GET", location_, {kUserAgent}, nullptr, kFetchTimeout}, [this](const CallResult& result) {
          if (result.status() == 200) return on_text(result.response->body, "");
          on_text("", result.response ? fmt::format("it answered {}", result.status()) : result.cause);
        });
  }
  const auto read = std::make_shared<std::pair<std::string, std::string>>();
  loop_.offload(
      [read, path = location_] {
        try {
          read->first = read_text_file(path);
        } catch (const std::runtime_error& error) {
          read->second = error.what();
        }
      },
      [this, read] { on_text(read->first, read->second); });
}

void KeySource::on_text(const std::string& text, std::string failure) {
  Fetch outcome = Fetch::unchanged;
  try {
    if (failure.empty() && (text != text_ || text.empty())) {
      keys_ = KeySet(text);
      text_ = text;
      outcome = Fetch::changed;
      log::info("jwt_keys_loaded");
    }
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  if (!failure.empty()) {
    outcome = Fetch::failed;
    log::warning("jwt_keys_failed", {{"detail", "--jwt-keys: " + failure}});
  }
  failure_ = std::move(failure);
  is_fetching_ = false;
  timer_.after(failure_.empty() ? kMostBetweenFetches : kAfterFailedFetch, [this] { fetch(); });
  if (is_wanted_) refresh();
  on_fetched_(outcome, began_);
}

}  // namespace order_proxy
