#include "core/coordinator/credential_keeper.hpp"

#include <utility>

namespace order_proxy {
namespace {

constexpr Duration kUsualExchangeInterval = std::chrono::seconds{1};
constexpr Duration kHurriedExchangeInterval{50};
/// How long memory holds a credential that no order needs. A second look may still have a use for it.
constexpr Duration kLifeOfUnneeded = std::chrono::hours{1};

}  // namespace

CredentialKeeper::CredentialKeeper(Context& context, std::function<void(const DueOrder&)> wake)
    : context_(context), wake_(std::move(wake)), timer_(context.clock) {
  share_after({});
}

void CredentialKeeper::note(const Request& request) {
  if (!context_.policy.names_consumers) return;
  NewestCredential& newest = context_.credentials[request.consumer];
  if (newest.client_keys == request.envelope->client_keys) return;
  newest = {request.envelope->client_keys, std::max(context_.clock.wall(), newest.since + Duration{1})};
  if (needed_.contains(request.consumer) && !is_hurried_) share_after(kHurriedExchangeInterval);
}

NewestCredentials CredentialKeeper::offers() const {
  NewestCredentials newer;
  for (const auto& [consumer, stored] : needed_) {
    const auto ours = context_.credentials.find(consumer);
    if (ours != context_.credentials.end() && ours->second.since > stored.since) newer.insert(*ours);
  }
  return newer;
}

void CredentialKeeper::share_after(Duration delay) {
  is_hurried_ = delay < kUsualExchangeInterval;
  timer_.after(delay, [this] {
    is_hurried_ = true;
    context_.ledger.share_credentials(
        offers(), [this](std::optional<CredentialNews> news) { on_news(std::move(news)); });
  });
}

void CredentialKeeper::on_news(std::optional<CredentialNews> news) {
  if (!news) return share_after(kUsualExchangeInterval);
  needed_ = std::move(news->needed);
  bool has_stored = false;
  for (const auto& [consumer, stored] : needed_) {
    if (stored.since == WallTime{}) continue;
    has_stored = true;
    // Two replicas may have given two credentials one time. Then the ledger's counts.
    NewestCredential& ours = context_.credentials[consumer];
    if (stored.since >= ours.since) ours = stored;
  }
  const WallTime long_ago = context_.clock.wall() - kLifeOfUnneeded;
  std::erase_if(context_.credentials, [&](const auto& entry) {
    return entry.second.since < long_ago && !needed_.contains(entry.first);
  });
  if (context_.draining) news->renewed.clear();
  for (const DueOrder& order : news->renewed) wake_(order);

  // Without names, all that is left to do is to see the credentials from earlier settings erased.
  if (!context_.policy.names_consumers && !has_stored) return;
  const bool has_more = !news->renewed.empty() || !offers().empty();
  share_after(has_more ? kHurriedExchangeInterval : kUsualExchangeInterval);
}

}  // namespace order_proxy
