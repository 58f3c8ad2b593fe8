#pragma once

#include <deque>
#include <set>

#include "db/ledger/requests.hpp"
#include "db/ledger/writer.hpp"
#include "order_proxy/clock.hpp"
#include "order_proxy/observer.hpp"

namespace order_proxy {

/// Hands the ledger's writer the requests that no order's commit tells of (db/ledger/requests.hpp), ten times
/// a second. No answer waits for that. Used on the event loop.
class RequestRecorder final : public Observer {
 public:
  RequestRecorder(Clock& clock, db::Writer& writer, const db::Keys& keys)
      : clock_(clock), writer_(writer), keys_(keys) {}
  ~RequestRecorder() override { hand_over(); }

  void recorded(const Order& order, const Event& event) override;
  void answered(const Request& request, const Reply& reply, int status) override;
  void breaker_changed(const ResourceName& resource, const ConsumerId& consumer, bool open) override;

 private:
  /// The requests of one job. They are kept until the job has succeeded.
  struct Lot {
    std::shared_ptr<std::vector<db::RecordedRequest>> requests;
    std::future<void> written;  ///< Valid while the writer has the job.
  };

  void note_holdup(const ResourceName& resource, const ConsumerId& consumer, const Reference& reference,
                   std::string detail);
  void add(db::RecordedRequest request);
  void plan_round();
  void take_back();
  void hand_over();

  Clock& clock_;
  db::Writer& writer_;
  const db::Keys& keys_;
  std::deque<Lot> lots_;
  /// Requests whose 202 is for an order of their own, which its commit has counted already.
  std::set<std::string> accepted_;
  bool is_failing_ = false;
  bool has_round_planned_ = false;
  Timer timer_{clock_};
};

}  // namespace order_proxy
