#pragma once

#include <functional>
#include <memory>

#include "api/consumer/reading.hpp"
#include "api/tokens/verifier.hpp"
#include "net/server/http_server.hpp"
#include "order_proxy/observer.hpp"

namespace order_proxy {

class Coordinator;

/// The order port's paths: turns HTTP into requests for each resource's coordinator, and its replies back.
class Intake final : public HttpHandler {
 public:
  /// Gives the reason why the service is not ready, or nothing.
  using Readiness = std::function<std::string_view()>;
  using CoordinatorOf = std::function<Coordinator&(const ResourceName&)>;

  /// `tokens` is null without `--jwt-keys`.
  Intake(EventLoop& loop, CoordinatorOf coordinator_of, Observer& observer, Recognition recognition,
         TokenVerifier* tokens, Readiness readiness);

  void configure(SharedConfig config);
  void handle(Incoming incoming, std::shared_ptr<Responder> responder) override;
  [[nodiscard]] bool is_probe(std::string_view target) const override;
  Response refusal(int status, std::string detail) override;

 private:
  void verify_token(Incoming incoming, const std::shared_ptr<Request>& request,
                    std::shared_ptr<Responder> responder);
  void take_order_request(Incoming incoming, const std::shared_ptr<Request>& request,
                          std::shared_ptr<Responder> responder);
  [[nodiscard]] std::vector<std::string> challenges(const Reply& reply) const;
  void read_aside(const std::shared_ptr<const Request>& request, std::shared_ptr<Responder> responder);
  void submit(const std::shared_ptr<const Request>& request, std::optional<Problem> flaw,
              const std::shared_ptr<Responder>& responder);
  void refuse_unless_known(const std::shared_ptr<const Request>& request, Problem refusal,
                           const std::shared_ptr<Responder>& responder);
  void hand_to_coordinator(const std::shared_ptr<const Request>& request,
                           const std::shared_ptr<Responder>& responder);
  void respond(const std::shared_ptr<const Request>& request, const Reply& reply,
               const std::shared_ptr<Responder>& responder);
  Response finish(const Request& request, const Reply& reply);

  EventLoop& loop_;
  CoordinatorOf coordinator_of_;
  Observer& observer_;
  std::shared_ptr<const Recognition> recognition_;
  TokenVerifier* tokens_;
  Readiness readiness_;
};

}  // namespace order_proxy
