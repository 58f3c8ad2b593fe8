#include "outbound/legacy/http_legacy.hpp"

#include "outbound/legacy/requests.hpp"

namespace order_proxy {

HttpLegacy::HttpLegacy(EventLoop& loop, const Config& config, const Resource& resource, MemoryAccount* memory)
    : loop_(loop), memory_(memory), classifier_(resource.dialect) {
  configure(config, resource);
}

void HttpLegacy::configure(const Config& config, const Resource& resource) {
  resource_ = resource;
  client_.configure({.connect_timeout = resource.connect_timeout,
                     .max_answer = config.max_answer,
                     .memory = memory_,
                     .ca = resource.legacy_ca,
                     .certificate = resource.legacy_cert,
                     .private_key = resource.legacy_key,
                     .proxy = resource.forward_proxy});
}

void HttpLegacy::call(Call call, std::function<void(CallResult)> done) {
  if (credential_.applies_to(call)) return credential_.call(std::move(call), std::move(done));
  send(std::move(call), std::move(done));
}

void HttpLegacy::send(Call call, std::function<void(CallResult)> done) {
  const auto give_up = [&](Meaning meaning, std::string cause) {
    const CallResult result{
        .cause = std::move(cause), .started = loop_.now(), .ended = loop_.now(), .meaning = meaning};
    loop_.run_soon([done = std::move(done), result] { done(result); });
  };
  std::optional<HttpClient::Outgoing> request;
  try {
    request = write_request(resource_, call);
  } catch (const std::runtime_error& error) {
    return give_up(Meaning::unsent, std::string("--compensation-headers-file: ") + error.what());
  }
  // Another try would end the same way, so this DELETE counts as refused and an operator hears of it.
  if (!request) {
    return give_up(call.verb == Verb::remove ? Meaning::refused : Meaning::unsent,
                   "a value for a placeholder is missing or cannot stand in its place, as text cannot in a "
                   "body without quotes around it");
  }
  call.body = nullptr;
  client_.send(std::move(*request), [this, call = std::move(call), done = std::move(done)](
                                        CallResult result) { classify(call, std::move(result), done); });
}

void HttpLegacy::classify(const Call& call, CallResult result, const std::function<void(CallResult)>& done) {
  if (!result.response || result.response->body.size() <= kLargestOnTheLoop)
    return done(classifier_.classify(call, std::move(result)));
  const auto shared = std::make_shared<CallResult>(std::move(result));
  loop_.offload(
      [classifier = classifier_, call, shared]() mutable { *shared = classifier.classify(call, *shared); },
      [done, shared] { done(std::move(*shared)); });
}

}  // namespace order_proxy
