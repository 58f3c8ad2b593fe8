#include "core/coordinator/credential_keeper.hpp"

#include <utility>

namespace order_proxy {
namespace {

constexpr Duration kUsualExchangeInterval = std::chrono::seconds{1};
constexpr Duration kHurriedExchangeInterval{50};
/// How long memory holds a credential that no order needs. A second look may still have a use for it.
constexpr Duration kLifeOfUnneeded = std::chrono::hours{1};
/// A consumer can make up any number of grants, by its other client keys. Past this many, its oldest goes.
constexpr std::ptrdiff_t kMostGrants = 256;

}  // namespace

CredentialKeeper::CredentialKeeper(Context& context, std::function<void(const DueOrder&)> wake)
    : context_(context), wake_(std::move(wake)), timer_(context.clock) {
  share_after({});
}

void CredentialKeeper::note(const Request& request) {
  if (!context_.policy.names_consumers) return;
  NewestCredentials& credentials = context_.credentials;
  NewestCredential& newest = credentials[{request.consumer, request.grant}];
  if (newest.client_keys == request.envelope->client_keys) return;
  const WallTime last = newest_for(credentials, {request.consumer})->second.since;
  newest = {request.envelope->client_keys, std::max(context_.clock.wall(), last + Duration{1})};

  const auto first = credentials.lower_bound({request.consumer});
  const auto end = std::find_if(first, credentials.end(),
                                [&](const auto& one) { return one.first.consumer != request.consumer; });
  if (std::distance(first, end) > kMostGrants)
    credentials.erase(
        std::ranges::min_element(first, end, {}, [](const auto& one) { return one.second.since; }));
  if (in_need_.contains(request.consumer) && !is_hurried_) share_after(kHurriedExchangeInterval);
}

NewestCredentials CredentialKeeper::offers() const {
  NewestCredentials newer;
  for (const auto& [grant, ours] : context_.credentials) {
    const auto stored = stored_.find(grant);
    if (in_need_.contains(grant.consumer) && (stored == stored_.end() || ours.since > stored->second.since))
      newer.emplace(grant, ours);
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
  in_need_ = std::move(news->in_need);
  stored_ = std::move(news->stored);
  for (const auto& [grant, stored] : stored_) {
    // Two replicas may have given two credentials one time. Then the ledger's counts.
    NewestCredential& ours = context_.credentials[grant];
    if (stored.since >= ours.since) ours = stored;
  }
  const WallTime long_ago = context_.clock.wall() - kLifeOfUnneeded;
  std::erase_if(context_.credentials, [&](const auto& entry) {
    return entry.second.since < long_ago && !in_need_.contains(entry.first.consumer);
  });
  if (context_.draining) news->renewed.clear();
  for (const DueOrder& order : news->renewed) wake_(order);

  // Without names, all that is left to do is to see the credentials from earlier settings erased.
  if (!context_.policy.names_consumers && stored_.empty()) return;
  const bool has_more = !news->renewed.empty() || !offers().empty();
  share_after(has_more ? kHurriedExchangeInterval : kUsualExchangeInterval);
}

}  // namespace order_proxy
