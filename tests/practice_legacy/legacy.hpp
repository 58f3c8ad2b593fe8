// A stand-in for the legacy order API, served from a thread of its own.
//
//   POST   /v1/service/order              201 {"id":1001,"orderRef":"PO-1"}, or 409 if it exists
//   GET    /v1/service/order/{reference}  200 and the same, or 404
//   DELETE /v1/service/order/{reference}  204, or 404
//   DELETE /v1/service/order/by-id/{id}   204, or 404
//   GET    /orders.csv                    reference,legacy_id of every order; never slow or failing
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "practice_legacy/call.hpp"

namespace order_proxy::practice {

inline constexpr std::string_view kOrderPath = "/v1/service/order";

// Paths of PEM files.
struct Tls {
  std::string certificate;
  std::string key;
  std::string client_ca;  // if set, callers must show a certificate that it signed
};

struct Options {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;               // 0 takes a free one
  std::string reference = "/orderRef";  // JSON Pointer to the unique field
  bool one_client = false;              // all client keys share their orders, as rotating tokens do
  bool record = true;                   // keep every call for calls() and count()
  std::optional<Tls> tls;
};

struct PlacedOrder {
  std::string client;  // the X-Api-Key or else the Authorization header
  std::string reference;
  std::string id;
};

// Any thread may call any method.
class Legacy {
 public:
  explicit Legacy(const Options& options = {});
  ~Legacy();

  std::uint16_t port() const;
  std::string url() const;  // where orders are POSTed

  // The next call with this method and reference meets this fault. Scripts for one call queue up.
  void script(const std::string& method, const std::string& reference, const Fault& fault);
  // Decides for every call that has no script. It runs on the legacy's thread and must not call back.
  void otherwise(std::function<Fault(const Call&)> decide);
  // Ends the kHeld delays of the calls that have arrived for this reference, or for any.
  void release(const std::optional<std::string>& reference = {});

  // An outage: connections are closed and refused. The port stays ours, and the work goes on.
  void go_down();
  void come_up();

  // Creates an order as if through v1, and returns its id.
  std::string place(const std::string& client, const std::string& reference);
  std::vector<PlacedOrder> orders() const;
  // The id of any client's order with this reference.
  std::optional<std::string> id_of(const std::string& reference) const;

  // Calls in order of arrival. An empty method or reference matches all.
  std::vector<Call> calls(const std::string& method = "", const std::string& reference = "") const;
  int count(const std::string& method = "", const std::string& reference = "") const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace order_proxy::practice
