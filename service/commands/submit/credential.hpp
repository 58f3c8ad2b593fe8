#pragma once

#include <functional>

#include "commands/submit/header_source.hpp"
#include "commands/submit/progress.hpp"
#include "net/loop/event_loop.hpp"

namespace order_proxy::submit {

/// The headers that requests carry now. Once they are refused, it reads their source until that has others.
class Credential {
 public:
  Credential(EventLoop& loop, HeaderSource source, Headers first, const Progress& progress,
             std::function<void()> on_renewed);

  [[nodiscard]] const Headers& headers() const { return headers_; }
  /// Grows each time that the headers change.
  [[nodiscard]] int edition() const { return edition_; }
  [[nodiscard]] bool can_be_renewed() const { return source_.can_change(); }
  void renew();

 private:
  void read_soon();
  void on_read(Headers headers, std::string failure);

  EventLoop& loop_;
  HeaderSource source_;
  const Progress& progress_;
  std::function<void()> on_renewed_;
  Headers headers_;
  int edition_ = 0;
  bool is_renewing_ = false;
  Instant read_at_{};
  std::string last_said_;
  Timer timer_{loop_};
};

}  // namespace order_proxy::submit
