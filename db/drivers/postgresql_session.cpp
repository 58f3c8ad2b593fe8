#include "db/drivers/postgresql_session.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "db/drivers/postgresql_values.hpp"

namespace order_proxy::sql {
namespace {

/// libpq's messages run over several lines, of which the first names the cause.
std::string first_line(std::string_view message) {
  return std::string(message.substr(0, message.find('\n')));
}

std::string sqlstate_of(const PGresult& result) {
  const char* code = PQresultErrorField(&result, PG_DIAG_SQLSTATE);
  return code == nullptr ? "" : code;
}

Error::Kind kind_of(std::string_view sqlstate) {
  // unique_violation, serialization_failure, deadlock_detected
  if (sqlstate == "23505" || sqlstate == "40001" || sqlstate == "40P01") return Error::Kind::conflict;
  // data_corrupted, index_corrupted
  return sqlstate == "XX001" || sqlstate == "XX002" ? Error::Kind::corrupt : Error::Kind::failed;
}

/// Anything else comes from libpq itself, or from a server that is ending the session.
bool is_refusal(const PGresult& result) {
  const char* severity = PQresultErrorField(&result, PG_DIAG_SEVERITY_NONLOCALIZED);
  return severity != nullptr && std::string_view(severity) == "ERROR";
}

PGconn* connect_to(const std::string& url, const char* kind_of_server) {
  // The URL may override what stands before it.
  const auto settings = std::to_array<std::pair<const char*, const char*>>({
      {"connect_timeout", "5"},
      {"tcp_user_timeout", "15000"},
      {"keepalives_idle", "5"},
      {"keepalives_interval", "2"},
      {"target_session_attrs", kind_of_server},
      {"dbname", url.c_str()},
      {"application_name", "order-proxy"},
      {"client_encoding", "UTF8"},
      {nullptr, nullptr},
  });
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : settings) {
    names.push_back(name);
    values.push_back(value);
  }
  return PQconnectdbParams(names.data(), values.data(), 1);
}

bool is_standby_among_several(PGconn* connection) {
  const char* in_standby = PQparameterStatus(connection, "in_hot_standby");
  if (in_standby == nullptr || std::string_view(in_standby) != "on") return false;
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfo(connection),
                                                                             PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    const bool names_hosts = std::string_view(option->keyword).starts_with("host") && option->val != nullptr;
    if (names_hosts && std::strchr(option->val, ',') != nullptr) return true;
  }
  return false;
}

/// A standby may lag, so a reader uses one only if it is the one host named, or the URL asks for a standby.
PGconn* connect(const std::string& url, Access access) {
  PGconn* connection = connect_to(url, access == Access::write ? "read-write" : "any");
  if (!is_standby_among_several(connection)) return connection;
  PQfinish(connection);
  return connect_to(url, "primary");
}

}  // namespace

// Only the primary message, since the detail may quote a row.
Refusal::Refusal(const PGresult& result)
    : Error(kind_of(sqlstate_of(result)), PQresultErrorField(&result, PG_DIAG_MESSAGE_PRIMARY)),
      sqlstate(sqlstate_of(result)) {}

Session::Session(const std::string& url, Access access, std::optional<Duration> patience)
    : connection_(connect(url, access), PQfinish), patience_(patience) {
  require(PQstatus(connection_.get()) == CONNECTION_OK);
  PQsetNoticeProcessor(connection_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  require(PQsetnonblocking(connection_.get(), 1) == 0 && PQenterPipelineMode(connection_.get()) == 1);
}

void Session::send(std::string_view statement, std::span<const Value> parameters, OnRow on_row) {
  const Parameters given(parameters);
  const auto [entry, is_new] = prepared_.try_emplace({std::string(statement), given.types});
  std::string& name = entry->second;
  if (is_new) {
    name = std::to_string(++names_given_);
    require(PQsendPrepare(connection_.get(), name.c_str(), entry->first.first.c_str(), given.count(),
                          given.types.data()) == 1);
    unanswered_.push_back({.prepares = entry});
  }
  require(PQsendQueryPrepared(connection_.get(), name.c_str(), given.count(), given.values.data(),
                              given.lengths.data(), given.formats.data(), 0) == 1);
  unanswered_.push_back({.on_row = std::move(on_row)});
}

void Session::finish() {
  if (unanswered_.empty()) return;
  require(PQpipelineSync(connection_.get()) == 1);
  std::optional<Refusal> refusal;
  for (const Sent& sent : std::exchange(unanswered_, {})) receive(sent, refusal);
  require(PQresultStatus(next_result().get()) == PGRES_PIPELINE_SYNC);
  if (refusal) throw Refusal(*refusal);
}

// A pipeline takes one statement at a time.
void Session::run_script(const std::string& script, OnRow on_row) {
  require(PQexitPipelineMode(connection_.get()) == 1 && PQsendQuery(connection_.get(), script.c_str()) == 1);
  std::optional<Refusal> refusal;
  receive({.on_row = std::move(on_row)}, refusal);
  require(PQenterPipelineMode(connection_.get()) == 1);
  if (refusal) throw Refusal(*refusal);
}

bool Session::awaits_rows() const {
  return std::ranges::any_of(unanswered_, [](const Sent& sent) { return sent.on_row != nullptr; });
}

bool Session::was_closed() const {
  pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLRDHUP};
  return poll(&socket, 1, 0) > 0;
}

void Session::receive(const Sent& sent, std::optional<Refusal>& refusal) {
  if (sent.on_row) PQsetSingleRowMode(connection_.get());
  while (const Result result = next_result()) {
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_FATAL_ERROR) {
      if (!is_refusal(*result)) {
        throw Error(Error::Kind::failed, first_line(PQresultErrorMessage(result.get())));
      }
      if (!refusal) refusal.emplace(*result);
    }
    if (sent.prepares && status != PGRES_COMMAND_OK) prepared_.erase(*sent.prepares);
    for (int row = 0; sent.on_row && row < PQntuples(result.get()); ++row) {
      sent.on_row(PostgresqlRow(*result, row));
    }
  }
}

Session::Result Session::next_result() {
  PGconn* connection = connection_.get();
  while (PQisBusy(connection) == 1) {
    const int unsent = PQflush(connection);
    require(unsent >= 0);
    // Flushing reads too, and may have brought the result.
    if (PQisBusy(connection) == 0) break;
    pollfd socket{.fd = PQsocket(connection), .events = static_cast<short>(POLLIN | (unsent * POLLOUT))};
    if (poll(&socket, 1, patience_ ? static_cast<int>(patience_->count()) : -1) == 0) {
      throw Error(Error::Kind::failed, "the database server does not answer");
    }
    require(PQconsumeInput(connection) == 1);
  }
  return {PQgetResult(connection), PQclear};
}

void Session::require(bool succeeded) const {
  if (!succeeded) throw Error(Error::Kind::failed, first_line(PQerrorMessage(connection_.get())));
}

}  // namespace order_proxy::sql
