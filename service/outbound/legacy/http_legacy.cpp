#include "outbound/legacy/http_legacy.hpp"

namespace order_proxy {
namespace {

HttpClient::Options connection_of(const Settings& settings) {
  return {.connect_timeout = settings.connect_timeout,
          .max_answer = settings.max_answer,
          .max_buffered = settings.max_buffered / 8,
          .ca = settings.legacy_ca,
          .certificate = settings.legacy_cert,
          .private_key = settings.legacy_key,
          .proxy = settings.forward_proxy};
}

}  // namespace

HttpLegacy::HttpLegacy(EventLoop& loop, const Settings& settings)
    : loop_(loop), writer_(settings), classifier_(settings.dialect), client_(loop, connection_of(settings)) {}

void HttpLegacy::configure(const Settings& settings) {
  writer_ = RequestWriter(settings);
  client_.configure(connection_of(settings));
}

void HttpLegacy::call(Call call, std::function<void(CallResult)> done) {
  const auto give_up = [&](Meaning meaning, std::string cause) {
    const CallResult result{
        .cause = std::move(cause), .started = loop_.now(), .ended = loop_.now(), .meaning = meaning};
    loop_.run_soon([done = std::move(done), result] { done(result); });
  };
  std::optional<HttpClient::Outgoing> request;
  try {
    request = writer_.write(call);
  } catch (const std::runtime_error& error) {
    return give_up(Meaning::unsent, std::string("--compensation-headers-file: ") + error.what());
  }
  // Another try would end the same way, so this DELETE counts as refused and an operator hears of it.
  if (!request) {
    return give_up(
        call.verb == Verb::purge ? Meaning::refused : Meaning::unsent,
        "the id is missing, or the body in [delete] has no quotes around a value that is no integer");
  }
  call.body = nullptr;
  client_.send(std::move(*request),
               [this, call = std::move(call), done = std::move(done)](CallResult result) {
                 done(classifier_.classify(call, std::move(result)));
               });
}

}  // namespace order_proxy
