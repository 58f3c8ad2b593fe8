#include "commands/submit/credential.hpp"

#include <utility>

namespace order_proxy::submit {

Credential::Credential(EventLoop& loop, HeaderSource source, Headers first, const Progress& progress,
                       std::function<void()> on_renewed)
    : loop_(loop),
      source_(std::move(source)),
      progress_(progress),
      on_renewed_(std::move(on_renewed)),
      headers_(std::move(first)) {}

void Credential::renew() {
  if (can_be_renewed() && !std::exchange(is_renewing_, true)) read_soon();
}

// A command may call an identity provider, so reads are a second apart.
void Credential::read_soon() {
  timer_.at(read_at_ + std::chrono::seconds{1}, [this] {
    read_at_ = loop_.now();
    const auto read = std::make_shared<std::pair<Headers, std::string>>();
    loop_.offload(
        [read, source = source_] {
          try {
            read->first = source.read();
          } catch (const std::runtime_error& error) {
            read->second = error.what();
          }
        },
        [this, read] { on_read(std::move(read->first), std::move(read->second)); });
  });
}

void Credential::on_read(Headers headers, std::string failure) {
  if (!failure.empty() || headers == headers_) {
    std::string line = "the credential was refused; waiting for another";
    if (!failure.empty()) line += " (" + std::move(failure) + ")";
    if (std::exchange(last_said_, line) != line) progress_.say(line);
    return read_soon();
  }
  headers_ = std::move(headers);
  ++edition_;
  is_renewing_ = false;
  last_said_.clear();
  on_renewed_();
}

}  // namespace order_proxy::submit
