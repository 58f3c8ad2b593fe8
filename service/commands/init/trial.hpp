#pragma once

#include <functional>
#include <string>

#include "commands/init/canary.hpp"
#include "order_proxy/legacy.hpp"
#include "order_proxy/policy.hpp"

namespace order_proxy::check {

/// Makes the call, and waits for its result.
using Caller = std::function<CallResult(Call)>;

struct Plan {
  Policy policy;
  Canary canary;
  Canary second_canary;  ///< Needed only if the legacy deletes by id, to see that the id tells orders apart.
  std::shared_ptr<const Envelope> envelope;
  Caller call;
  Caller look_at_delete_url;  ///< As `call`, but a lookup goes where a DELETE would.
};

/// Tries on the canary each thing that the rules expect of the legacy, and prints how it went. It deletes
/// only what a 2xx has shown it to have created. Returns whether all is well.
bool run_trial(const Plan& plan);

}  // namespace order_proxy::check
