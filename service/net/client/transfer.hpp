#pragma once

#include <curl/curl.h>

#include "net/client/http_client.hpp"

namespace order_proxy {

/// One request in libcurl's hands, and the evidence of what became of it.
class Transfer {
 public:
  Transfer(HttpClient::Outgoing request, std::shared_ptr<const HttpClient::Options> options,
           std::function<void(CallResult)> done);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] CURL* handle() const { return handle_.get(); }
  void finish(CURLcode code);

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle(), option, value);
  }
  void set_request();
  void set_connection();
  [[nodiscard]] std::string cause_of(CURLcode code) const;

  int before_sending();
  bool on_header(std::string_view line);
  std::size_t on_body(std::string_view bytes);
  bool has_room();

  HttpClient::Outgoing request_;
  std::shared_ptr<const HttpClient::Options> options_;
  MemoryAccount::Wait wait_;
  std::optional<MemoryAccount::Claim> claim_;
  std::function<void(CallResult)> done_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> header_lines_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};

  std::optional<Instant> started_;
  Response response_;
  std::size_t header_bytes_ = 0;
  std::size_t body_bytes_ = 0;
  bool head_is_whole_ = false;
  std::string_view why_aborted_;
};

}  // namespace order_proxy
