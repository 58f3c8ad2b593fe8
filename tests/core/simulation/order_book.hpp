#pragma once

#include "core/simulation/history.hpp"
#include "order_proxy/legacy.hpp"

namespace order_proxy::simulation {

/// A client's token. The legacy takes every generation from the oldest that has not expired.
struct Token {
  int client = 0;
  int generation = 0;
};
/// The header that no rule touches says whose order a call is for.
std::shared_ptr<const Envelope> envelope_of(Token token, const ConsumerId& consumer);
Owner owner_of(const Call& call);

/// The id in an answer that `OrderBook` has made, or nothing.
std::string id_in(const Response& response);
Response record_response(int status, const std::string& id, const Reference& reference);

/// The v1 API and its router, when nothing goes wrong on the way. Its orders are the rows of the history.
class OrderBook {
 public:
  explicit OrderBook(History& history);

  /// `sent` is null for a lookup. `legacy` is as in `Row`.
  Response execute(const Call& call, const Transmission* sent, int legacy);
  /// Saves the order of a POST that is about to be refused, if all is quiet under its reference.
  void save_despite_refusal(const Transmission& post, int status);
  Row& insert(const Reference& reference, int client, const Transmission* post);
  void remove(Row& row);

  /// The legacy has refused the call, which gives cause for whatever follows from that.
  void note_refusal(const Call& call);
  void expire_tokens_before(Token token) { oldest_tokens_.at(token.client) = token.generation; }

 private:
  [[nodiscard]] std::optional<Reference> reference_as_routed(const Call& call) const;
  /// The row that a call would hit.
  Row* find(const Call& call);
  Response create(const Call& call, const Transmission& sent);
  Response look_up(const Call& call);
  void land_straggler(const Owner& owner);
  void note_unchecked(const Owner& owner);
  /// A straggler lands just after a later attempt has been confirmed, if the legacy accepts duplicates.
  void land_twin(const Row& row);
  void imperil(Row& row);

  History& history_;
  std::vector<int> oldest_tokens_;
  int legacy_ = 0;  ///< That which the call under way has reached.
  std::array<int, 2> last_ids_{};
  std::vector<std::string> free_ids_;
};

}  // namespace order_proxy::simulation
