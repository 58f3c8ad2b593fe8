#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "order_proxy/order.hpp"

// What a consumer asks and what it is told, with HTTP's spelling taken off.

namespace order_proxy {

struct Request {
  enum class Kind { place, status, cancel };

  Kind kind = Kind::place;
  std::string id;           ///< Unique; ties log lines and events to an answer.
  std::string traceparent;  ///< Empty unless it is well-formed.
  ConsumerId consumer;
  /// What the request's credential allows: a keyed digest of the consumer, the token's scopes and roles, and
  /// the other client keys. Like the next two fields, it has a value only under `--jwt-keys`.
  std::optional<Digest> grant;
  /// A keyed digest of the request's client keys other than the token, which may select an account.
  std::optional<Digest> account;
  std::optional<WallTime> token_expires_at;
  Reference reference;
  std::string malformed_reference;  ///< The start of the text that was refused as a reference, if any was.
  Digest payload{};
  std::optional<Digest> key;
  std::string batch;
  bool async = false;  ///< `Prefer: respond-async`
  Duration wait{};     ///< `Prefer: wait`
  Instant arrived;     ///< Its first byte.
  Instant deadline;
  std::shared_ptr<const Envelope> envelope;
  Body body;
  std::vector<std::string> ignored;  ///< The pointers of `--ignore`, which `payload` leaves out.
  /// Another such list, under which the request has been read as well, since its order was placed under it.
  std::optional<std::vector<std::string>> ignored_earlier;
  /// The other digests that a stored order or key may have for this payload: under `ignored_earlier`, and
  /// with a query that is not sorted, as release 0.2.0 took it.
  std::vector<Digest> earlier_payloads;
  ResourceName resource = kDefaultResource;  ///< Empty if the request's path names none.

  [[nodiscard]] bool has_payload(const Digest& stored) const {
    return stored == payload || std::ranges::count(earlier_payloads, stored) > 0;
  }
};

enum class Code {
  deadline_exceeded,
  legacy_failed,
  not_sent,
  order_busy,
  needs_attention,
  key_reused,
  reference_in_use,
  queue_full,
  not_found,
  invalid_request,
  no_client_key,
  method_not_allowed,
  request_timeout,
  too_large,
  outcome_unknown,
  unsupported_encoding,
  invalid_token,
  rotating_token,
};
template <>
inline constexpr auto kNames<Code> = std::to_array<std::string_view>(
    {"deadline-exceeded", "legacy-failed", "not-sent", "order-busy", "needs-attention", "key-reused",
     "reference-in-use", "queue-full", "not-found", "invalid-request", "no-client-key", "method-not-allowed",
     "request-timeout", "too-large", "outcome-unknown", "unsupported-encoding", "invalid-token",
     "rotating-token"});

/// An error of the proxy's own.
struct Problem {
  Code code = Code::not_sent;
  std::string detail;
  Duration retry_after = std::chrono::seconds{1};
  std::optional<State> state;  ///< Only ever of the consumer's own order.
  std::string legacy_id;
  std::string allowed;             ///< With `method_not_allowed`: the methods that are.
  bool awaits_credential = false;  ///< As `state`, of the consumer's own order.
  /// If this has a value, the problem is not for the consumer: the request is to be submitted again, with
  /// this list as its `ignored_earlier`.
  std::optional<std::vector<std::string>> read_again_ignoring;
};

/// An answer of the legacy.
struct Forwarded {
  std::shared_ptr<const Response> response;
  bool replayed = false;
};

/// Where an order stands.
struct Standing {
  Reference reference;
  State state = State::queued;
  int attempts = 0;
  std::string legacy_id;
  std::shared_ptr<const Response> answer;
  bool accepted = false;  ///< 202 rather than 200: the proxy has taken on what was asked.
  bool awaits_credential = false;
};

/// A cancelled order has left no trace.
struct Gone {};

using Reply = std::variant<Problem, Forwarded, Standing, Gone>;

}  // namespace order_proxy
