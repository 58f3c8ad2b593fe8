#pragma once

#include <functional>

#include "core/coordinator/context.hpp"

namespace order_proxy {

/// Keeps the newest credential of each grant in `Context::credentials`, and shares it through the ledger
/// for as long as an order may need it. No request waits for that.
class CredentialKeeper {
 public:
  /// `wake` is told of the orders that await a credential that has come.
  CredentialKeeper(Context& context, std::function<void(const DueOrder&)> wake);

  void note(const Request& request);

 private:
  [[nodiscard]] NewestCredentials offers() const;
  void share_after(Duration delay);
  void on_news(std::optional<CredentialNews> news);

  Context& context_;
  std::function<void(const DueOrder&)> wake_;
  std::set<ConsumerId> in_need_;  ///< As the ledger last said.
  NewestCredentials stored_;      ///< The same.
  bool is_hurried_ = false;       ///< An exchange is under way, or is due in a moment.
  Timer timer_;
};

}  // namespace order_proxy
