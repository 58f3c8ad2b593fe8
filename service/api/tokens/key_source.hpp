#pragma once

#include <functional>
#include <string>

#include "api/tokens/key_set.hpp"
#include "config/config.hpp"
#include "net/client/http_client.hpp"

namespace order_proxy {

/// Keeps the keys of `--jwt-keys` up to date, without holding up the loop. When a fetch fails, the keys from
/// before stay in use.
class KeySource {
 public:
  enum class Fetch { changed, unchanged, failed };

  /// Throws if `--jwt-keys` is a file that holds no keys. A URL may be away for now, and is asked again.
  KeySource(EventLoop& loop, const Config& config, std::function<void(Fetch, Instant began)> on_fetched);

  [[nodiscard]] const KeySet& keys() const { return keys_; }
  [[nodiscard]] bool has_keys() const { return !text_.empty(); }
  /// Why the last fetch failed. Empty if it did not.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  /// Sees to it that a fetch begins after this call. Fetches are at least a second apart.
  void refresh();
  /// Fetches the keys again, by the new `--jwt-ca` and `--jwt-proxy`.
  void configure(const Config& config);

 private:
  void fetch();
  void on_text(const std::string& text, std::string failure);

  EventLoop& loop_;
  std::string location_;
  HttpClient client_;
  std::function<void(Fetch, Instant)> on_fetched_;
  KeySet keys_;
  std::string text_;
  std::string failure_;
  bool is_fetching_ = false;
  bool is_wanted_ = false;
  Instant began_{};
  Timer timer_{loop_};
};

}  // namespace order_proxy
