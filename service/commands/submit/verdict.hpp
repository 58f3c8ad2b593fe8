#pragma once

#include "commands/submit/result.hpp"
#include "order_proxy/legacy.hpp"

// What an answer of the proxy means for an order: the consumer's whole logic.

namespace order_proxy::submit {

enum class Next {
  done,    ///< For this run.
  poll,    ///< The proxy has it; ask later.
  repeat,  ///< Send the same request again.
};

/// Both write what they learn into the result.
Next judge_post(const CallResult& call, bool is_async, Result& result);
Next judge_poll(const CallResult& call, Result& result);

/// Whether the answer is a 401 that another credential may put right. If so, it is written into the result.
bool calls_for_another_credential(const CallResult& call, bool was_renewed, Result& result);
/// Whether the proxy has the order, and cannot go on because the legacy refuses the credential.
bool proxy_awaits_credential(const CallResult& call);

bool was_not_sent(const CallResult& call);
/// Whether a failure says that other orders would fare no better just now.
bool is_general_trouble(const CallResult& call);
/// Whether a rejection was about the credential, the address or a limit, which may since have been put right.
bool is_worth_another_run(const Result& rejected);

}  // namespace order_proxy::submit
