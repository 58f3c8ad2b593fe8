#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "order_proxy/order.hpp"

namespace order_proxy {

/// The values of a record that a DELETE holds, such as a revision, by their pointers.
using RecordValues = std::map<std::string, std::string>;

struct Call {
  Verb verb = Verb::post;
  Reference reference;
  std::string legacy_id;
  RecordValues record;  ///< As the last sighting showed them.
  std::shared_ptr<const Envelope> envelope;
  Body body;
  /// Of a POST, for the legacy's own idempotency header. The POSTs of one attempt share it, and no others do.
  std::pair<OrderId, std::uint64_t> attempt_key;
  bool at_delete_url = false;  ///< A lookup that goes where the DELETE would, to see which order is there.
  bool is_search = false;      ///< An earlier lookup was one, perhaps before a restart.
  bool as_service = false;     ///< Send the service's credential in place of the client keys.
  bool as_consumer = false;    ///< Send the client keys, even if the proxy has a credential of its own.
  Instant send_by;             ///< If the first byte has not left by then, none may.
  Duration timeout{};          ///< How long to listen.
};

/// An order as a lookup shows it.
struct Record {
  std::string id;                ///< Empty if it shows none.
  bool shows_reference = false;  ///< If it does, that has the fence of the reference that was looked up.
  std::string text;              ///< The record as a body of its own.
  bool is_xml = false;           ///< That body is XML, and not JSON.
  RecordValues values;
};

struct CallResult {
  enum class Fate {
    unsent,      ///< Certainly no byte of it left.
    unanswered,  ///< It may have arrived.
    answered,    ///< `response` is whole.
  };

  // What the HTTP client saw.
  Fate fate = Fate::unsent;
  std::shared_ptr<const Response> response;
  Duration retry_after{};
  /// Why there is no response, or what the response lacks, in words that hold no secret.
  std::string cause;
  Instant started;  ///< When its first byte left, or later.
  Instant ended;

  // What `Legacy` made of that.
  Meaning meaning = Meaning::unsent;
  /// The answer had a 2xx status, whatever its meaning is.
  bool looks_successful = false;
  std::string legacy_id;        ///< Of a POST that is `created` or `accepted`, if it names one.
  std::vector<Record> records;  ///< Of a lookup that is `found`: at least one, and none of another reference.
  bool is_search = false;       ///< Of a lookup: a miss is an empty list, and never a 404.
  /// The response as a consumer may be given it, with a status that agrees with the meaning. Null where the
  /// proxy answers in its own words.
  std::shared_ptr<const Response> answer;

  int serial = 0;  ///< `OpenCall::serial` of a POST or DELETE. The protocol fills it in, for the audit trail.

  /// The legacy knows the credential, and says that it lacks the authority. A fresh one would lack it too.
  [[nodiscard]] bool lacks_authority() const { return status() == 403; }
  /// For the audit trail and for messages. No rule depends on it.
  [[nodiscard]] int status() const { return response ? response->status : 0; }
};

/// The v1 API. Used on the event loop only.
class Legacy {
 public:
  virtual ~Legacy() = default;

  /// Transmits the call at most once. `done` runs exactly once, on the loop, after this has returned.
  virtual void call(Call call, std::function<void(CallResult)> done) = 0;
};

}  // namespace order_proxy
