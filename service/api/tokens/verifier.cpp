#include "api/tokens/verifier.hpp"

#include <fmt/format.h>

#include "util/crypto/consumer_id.hpp"
#include "util/crypto/digest.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

constexpr std::size_t kMostVerified = 50'000;
constexpr std::size_t kLongestShownClaim = 200;
/// An issuer whose clock is ahead of ours hands out tokens that seem not to be valid yet.
constexpr Duration kClockSkew = std::chrono::minutes{1};

/// The refusal shows the token's issuer and audience, which are the usual cause and hard to see in a token.
Problem bad_token(const Jwt& jwt, std::string_view flaw) {
  const auto shown = [&](const std::string& name) {
    const auto claim = jwt.claim(name);
    return claim ? printable(claim->text().substr(0, kLongestShownClaim)) : "missing";
  };
  return {Code::invalid_token, fmt::format("the bearer token {}. Its iss is {}, and its aud is {}", flaw,
                                           shown("iss"), shown("aud"))};
}

Problem keys_are_away() {
  return {Code::not_sent, "the keys to verify the bearer token cannot be had just now (--jwt-keys)"};
}

std::string text_of(const std::optional<JsonValue>& claim) {
  return claim ? claim->string_or_integer().value_or("") : "";
}

}  // namespace

TokenVerifier::TokenVerifier(EventLoop& loop, SharedConfig config)
    : loop_(loop),
      config_(std::move(config)),
      source_(loop, *config_, [this](KeySource::Fetch fetch, Instant began) { on_fetched(fetch, began); }) {}

void TokenVerifier::verify(std::string_view token, Instant deadline, std::function<void(Verdict)> done) {
  if (token.empty()) return done(Problem{Code::no_client_key, "send one bearer token in Authorization"});
  const auto known = verified_.find(plain_digest(token));
  if (known != verified_.end() && loop_.wall() < known->second.expiry) return done(known->second);

  auto jwt = Jwt::parse(token);
  if (!jwt) return done(Problem{Code::invalid_token, "the bearer token is not a signed JWT"});
  if (auto verdict = judge(*jwt)) return done(std::move(*verdict));

  // A 401 is final. So an unknown key gets one only from a set that was fetched after its token came.
  const auto waiting = waiting_.insert(waiting_.end(), {std::move(*jwt), loop_.now(), std::move(done)});
  waiting->deadline = loop_.set(deadline, [this, waiting] {
    waiting->done(keys_are_away());
    waiting_.erase(waiting);
  });
  source_.refresh();
}

std::optional<std::string> TokenVerifier::flaw_of_claims(const Jwt& jwt) const {
  if (jwt.has_critical_extensions()) return "has a crit header, which the proxy does not support";
  for (const std::string name : {"exp", "nbf"}) {
    if (jwt.claim(name) && !jwt.time(name)) return fmt::format("has an {} that is not a number", name);
  }
  if (!jwt.claim("exp")) return "has no exp, so it would never expire";
  if (jwt.time("exp") <= loop_.wall()) return "has expired";
  if (jwt.time("nbf").value_or(WallTime::min()) > loop_.wall() + kClockSkew) return "is not valid yet";
  if (config_->jwt_issuer && text_of(jwt.claim("iss")) != config_->jwt_issuer)
    return "is not from the issuer in --jwt-issuer";
  if (config_->jwt_audience && !jwt.is_for(*config_->jwt_audience))
    return "is not for the audience in --jwt-audience";
  if (!is_consumer_name(text_of(jwt.claim(config_->consumer_claim))))
    return fmt::format("has no claim {} of 1 to 255 bytes (--consumer-claim)", config_->consumer_claim);
  return std::nullopt;
}

std::optional<TokenVerifier::Verdict> TokenVerifier::judge(const Jwt& jwt) {
  if (const auto flaw = flaw_of_claims(jwt)) return bad_token(jwt, *flaw);
  switch (source_.keys().check(jwt)) {
    case KeySet::Signature::unknown_key: return std::nullopt;
    case KeySet::Signature::bad:
      return bad_token(jwt, "has no valid signature by an algorithm that its key allows");
    case KeySet::Signature::good: break;
  }
  if (verified_.size() >= kMostVerified) verified_.clear();
  return verified_[plain_digest(jwt.text())] = {
             {text_of(jwt.claim(config_->consumer_claim))}, jwt.rights(), jwt.time("exp").value()};
}

void TokenVerifier::on_fetched(KeySource::Fetch fetch, Instant began) {
  if (fetch == KeySource::Fetch::changed) verified_.clear();
  std::erase_if(waiting_, [&](const Waiting& waiting) {
    auto verdict = fetch == KeySource::Fetch::changed ? judge(waiting.jwt) : std::nullopt;
    if (fetch == KeySource::Fetch::failed) verdict = keys_are_away();
    if (!verdict && waiting.since <= began)
      verdict = bad_token(waiting.jwt, "is signed with no key in --jwt-keys");
    if (!verdict) return false;
    loop_.cancel(waiting.deadline);
    waiting.done(std::move(*verdict));
    return true;
  });
}

}  // namespace order_proxy
