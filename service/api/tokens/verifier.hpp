#pragma once

#include <functional>
#include <list>
#include <map>
#include <variant>

#include "api/tokens/key_source.hpp"
#include "order_proxy/request.hpp"

namespace order_proxy {

/// What a verified token says of its bearer.
struct Bearer {
  ConsumerId consumer;
  Digest rights{};  ///< As `Jwt::rights` gives them.
  WallTime expiry;
};

/// Tells from a bearer token which consumer is asking. Used on the event loop only.
class TokenVerifier {
 public:
  using Verdict = std::variant<Bearer, Problem>;

  TokenVerifier(EventLoop& loop, SharedConfig config);

  /// `done` runs once: before this returns, unless the token's key is unknown and has to be fetched. Then it
  /// runs by the deadline.
  void verify(std::string_view token, Instant deadline, std::function<void(Verdict)> done);
  void configure(const Config& config) { source_.configure(config); }
  [[nodiscard]] const KeySource& source() const { return source_; }

 private:
  struct Waiting {
    Jwt jwt;
    Instant since;
    std::function<void(Verdict)> done;
    Clock::Alarm deadline;
  };

  [[nodiscard]] std::optional<std::string> flaw_of_claims(const Jwt& jwt) const;
  /// Nothing if the key is unknown.
  std::optional<Verdict> judge(const Jwt& jwt);
  void on_fetched(KeySource::Fetch fetch, Instant began);

  EventLoop& loop_;
  SharedConfig config_;
  KeySource source_;
  std::map<Digest, Bearer> verified_;  ///< By the token's digest, for as long as the keys stay the same.
  std::list<Waiting> waiting_;
};

}  // namespace order_proxy
