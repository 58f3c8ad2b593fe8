#pragma once

#include <map>
#include <random>

#include "commands/submit/credential.hpp"
#include "commands/submit/manifest.hpp"
#include "commands/submit/progress.hpp"
#include "net/client/http_client.hpp"

namespace order_proxy::submit {

/// One run over a manifest. Memory holds only the orders that are being sent or wait to be sent again: one
/// that the proxy has accepted waits in the results file, over which a cursor sweeps to ask how it stands.
class Batch {
 public:
  struct Settings {
    std::string orders_url;
    HeaderSource headers;
    Headers first_headers;
    bool is_async = false;
    int concurrency = 0;
    Duration timeout{};
    Duration patience{};
    HttpClient::Options connection;
  };

  Batch(Settings settings, Manifest& manifest, ResultsFile& results);

  /// Until every order has a result, patience ends or a signal comes.
  Tally run();

 private:
  struct Open {
    Item item;
    int failures = 0;
    Instant failed_at;
  };

  void advance();
  bool start_next();
  bool take_from_input();
  bool poll_next();
  void begin(Item item);
  void send(const Item& item);
  void on_answer(std::int64_t order, int edition, const CallResult& call);
  void repeat_later(Open& open, const CallResult& call);
  void await_credential(Open& open, int edition);
  void repeat_refused();
  void record(const Result& result);
  void record_unsent(const Item& item);
  void tick();
  void stop(std::string_view why);

  Settings settings_;
  Manifest& manifest_;
  ResultsFile& results_;
  EventLoop loop_;
  HttpClient client_{loop_, settings_.connection};
  Progress progress_{loop_.now()};
  Credential credential_{loop_, settings_.headers, settings_.first_headers, progress_,
                         [this] { repeat_refused(); }};
  Tally tally_;

  std::map<std::int64_t, Open> open_;
  std::size_t open_bytes_ = 0;
  std::multimap<Instant, std::int64_t> repeats_;
  std::vector<std::int64_t> refused_;  ///< Orders that got 401 with the credential as it is now.
  int refusals_in_a_row_ = 0;
  bool is_stopped_ = false;  ///< The loop may still run what was due with the stop.
  int in_flight_ = 0;
  int polls_in_flight_ = 0;
  int failures_in_a_row_ = 0;
  Instant paused_until_{};
  Instant advanced_at_ = loop_.now();

  std::int64_t first_accepted_ = 1;  ///< No order before it is accepted, or will be.
  std::int64_t cursor_ = 1;
  Instant next_sweep_at_{};

  Timer advance_timer_{loop_};
  Timer tick_timer_{loop_};
  std::minstd_rand jitter_{std::random_device()()};
};

}  // namespace order_proxy::submit
