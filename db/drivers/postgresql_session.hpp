#pragma once

#include <libpq-fe.h>

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::sql {

/// The server answered a statement with an error, so its transaction is not written.
class Refusal : public Error {
 public:
  explicit Refusal(const PGresult& result);

  std::string sqlstate;
};

/// One libpq connection in pipeline mode: statements go out without waiting for their answers. It is of no
/// further use once it has thrown, unless that was a `Refusal`.
class Session {
 public:
  /// A server that is silent for longer than `patience` counts as lost.
  Session(const std::string& url, Access access, std::optional<Duration> patience);

  void send(std::string_view statement, std::span<const Value> parameters = {}, OnRow on_row = nullptr);
  /// Hands out the rows of all that was sent, one at a time, and throws the first `Refusal`.
  void finish();
  /// Only when nothing is unanswered. It prepares nothing.
  void run_script(const std::string& script, OnRow on_row = nullptr);

  [[nodiscard]] std::size_t unanswered() const { return unanswered_.size(); }
  [[nodiscard]] bool awaits_rows() const;
  /// The id of the server's process, as it was given when the session began.
  [[nodiscard]] int greeted_process() const { return PQbackendPID(connection_.get()); }
  /// Whether the server has ended the session while it was idle.
  [[nodiscard]] bool was_closed() const;

 private:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;
  /// The names of prepared statements, by their text and the types of their parameters.
  using Prepared = std::map<std::pair<std::string, std::vector<Oid>>, std::string>;

  struct Sent {
    OnRow on_row;
    std::optional<Prepared::iterator> prepares;
  };

  /// Reads the answer to one command, and keeps an error in `refusal` if that is the first.
  void receive(const Sent& sent, std::optional<Refusal>& refusal);
  Result next_result();
  void require(bool succeeded) const;

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
  std::optional<Duration> patience_;
  Prepared prepared_;
  int names_given_ = 0;
  std::vector<Sent> unanswered_;
};

}  // namespace order_proxy::sql
