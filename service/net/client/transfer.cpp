#include "net/client/transfer.hpp"

#include <openssl/x509_vfy.h>

#include <algorithm>

#include "util/http/headers.hpp"

namespace order_proxy {
namespace {

constexpr std::size_t kMaxHeaderBytes = 64U << 10U;
/// An answer's claim also covers one copy, such as the record in it or the same answer without its cookies.
constexpr std::size_t kCopiesOfAnswer = 2;

Instant now() {
  return std::chrono::steady_clock::now();
}

/// libcurl has one error code for every certificate that it does not accept.
std::string flaw_of_certificate(CURL* handle) {
  long verdict = X509_V_OK;
  curl_easy_getinfo(handle, CURLINFO_SSL_VERIFYRESULT, &verdict);
  switch (verdict) {
    // libcurl compares the name itself, and only once OpenSSL has accepted the chain.
    case X509_V_OK:
    case X509_V_ERR_UNSPECIFIED: return "is for another host name";
    case X509_V_ERR_CERT_HAS_EXPIRED: return "has expired";
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE: return "is from an unknown authority";
    default: return std::string("is not valid: ") + X509_verify_cert_error_string(verdict);
  }
}

}  // namespace

Transfer::Transfer(HttpClient::Outgoing request, std::shared_ptr<const HttpClient::Options> options,
                   std::function<void(CallResult)> done)
    : request_(std::move(request)), options_(std::move(options)), done_(std::move(done)) {
  set_request();
  set_connection();
  set(CURLOPT_PREREQDATA, this);
  set(
      CURLOPT_PREREQFUNCTION,
      +[](void* self, char*, char*, int, int) { return static_cast<Transfer*>(self)->before_sending(); });
  set(CURLOPT_HEADERDATA, this);
  set(
      CURLOPT_HEADERFUNCTION, +[](char* data, std::size_t, std::size_t size, void* self) {
        return static_cast<Transfer*>(self)->on_header({data, size}) ? size : CURL_WRITEFUNC_ERROR;
      });
  set(CURLOPT_WRITEDATA, this);
  set(
      CURLOPT_WRITEFUNCTION, +[](char* data, std::size_t, std::size_t size, void* self) {
        return static_cast<Transfer*>(self)->on_body({data, size});
      });
}

void Transfer::set_request() {
  set(CURLOPT_URL, request_.url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  if (request_.body) {
    set(CURLOPT_POSTFIELDS, request_.body->data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body->size()));
  }
  const auto add = [this](const std::string& line) {
    header_lines_.reset(curl_slist_append(header_lines_.release(), line.c_str()));
  };
  // To libcurl "Name;" is a header without a value, and "Name:" means: do not add your own.
  for (const auto& [name, value] : request_.headers) add((name + (value.empty() ? ";" : ": ")).append(value));
  for (const std::string name : {"Accept", "Content-Type", "Expect"}) {
    if (find_header(request_.headers, name) == nullptr) add(name + ":");
  }
  set(CURLOPT_HTTPHEADER, header_lines_.get());
}

void Transfer::set_connection() {
  set(CURLOPT_NOSIGNAL, 1L);
  // Without this, a time-out during a slow name lookup blocks the loop until that lookup ends.
  set(CURLOPT_QUICK_EXIT, 1L);
  set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set(CURLOPT_TIMEOUT_MS, std::max(1L, request_.timeout.count()));
  set(CURLOPT_CONNECTTIMEOUT_MS, options_->connect_timeout.count());
  // A call on a connection that the server has just closed costs a whole settle window, and some servers
  // close after 5 s. libcurl counts whole seconds, so this reuses none that has idled for 2 s.
  set(CURLOPT_MAXAGE_CONN, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_PROXY, options_->proxy.reveal().c_str());
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);

  // With a folder of authorities set, every TLS connection parses them all again.
  set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  const auto set_pem = [this](CURLoption option, const std::string& pem) {
    curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
    if (!pem.empty()) set(option, &blob);
  };
  set_pem(CURLOPT_CAINFO_BLOB, options_->ca);
  set_pem(CURLOPT_SSLCERT_BLOB, options_->certificate);
  set_pem(CURLOPT_SSLKEY_BLOB, options_->private_key.reveal());
}

// libcurl calls this right before each transmission, so it is the one witness of whether anything was
// sent: error codes are not. A second call means that it is about to re-send on a new connection.
int Transfer::before_sending() {
  if (started_ && request_.method != "GET") {
    why_aborted_ = "the connection was closed without an answer";
    return CURL_PREREQFUNC_ABORT;
  }
  if (now() > request_.send_by) {
    why_aborted_ = "the connection was not ready in time";
    return CURL_PREREQFUNC_ABORT;
  }
  started_ = now();
  return CURL_PREREQFUNC_OK;
}

bool Transfer::on_header(std::string_view line) {
  header_bytes_ += line.size();
  if (header_bytes_ > kMaxHeaderBytes) {
    why_aborted_ = "the answer's headers are over 64 KiB";
    return false;
  }
  if (head_is_whole_) return true;  // A trailer.

  const std::string_view text = trimmed(line, "\r\n");
  const std::size_t colon = text.find(':');
  if (text.empty()) {
    long status = 0;
    curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
    head_is_whole_ = status >= 200;
    if (!head_is_whole_) response_.headers.clear();
  } else if (colon != std::string_view::npos && is_header_name(text.substr(0, colon)) &&
             is_header_value(text)) {
    response_.headers.push_back(
        {std::string(text.substr(0, colon)), std::string(trimmed(text.substr(colon + 1)))});
  }
  return true;
}

std::size_t Transfer::on_body(std::string_view bytes) {
  const std::size_t size = body_bytes_ + bytes.size();
  if (size > options_->max_answer) {
    why_aborted_ = "the answer is larger than --max-answer";
    return CURL_WRITEFUNC_ERROR;
  }
  if (size > MemoryAccount::kLargestSmallClaim && !has_room()) return CURL_WRITEFUNC_PAUSE;
  body_bytes_ = size;
  if (!options_->drops_bodies) response_.body += bytes;
  return bytes.size();
}

// An answer claims all that it can need at once. Answers that each held a part could wait for one another.
bool Transfer::has_room() {
  if (claim_ || options_->memory == nullptr) return true;
  curl_off_t announced = -1;
  curl_easy_getinfo(handle(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
  const std::size_t size = announced > 0 ? std::min(static_cast<std::size_t>(announced), options_->max_answer)
                                         : options_->max_answer;
  const auto take = [this, size, announced](MemoryAccount::Claim claim) {
    claim_ = std::move(claim);
    if (announced > 0) response_.body.reserve(size);
  };
  if (auto claim = options_->memory->try_claim(MemoryAccount::Use::answer, kCopiesOfAnswer * size)) {
    take(std::move(*claim));
    return true;
  }
  if (wait_) return false;
  wait_ = options_->memory->await(MemoryAccount::Use::answer, kCopiesOfAnswer * size,
                                  [this, take](MemoryAccount::Claim claim) {
                                    take(std::move(claim));
                                    curl_easy_pause(handle(), CURLPAUSE_CONT);
                                  });
  return false;
}

std::string Transfer::cause_of(CURLcode code) const {
  if (!why_aborted_.empty()) return std::string(why_aborted_);
  if (code == CURLE_OK) return "the answer was cut off";
  if (code == CURLE_OPERATION_TIMEDOUT)
    return started_ ? "no answer came in time" : "no connection came about in time";
  if (code == CURLE_PEER_FAILED_VERIFICATION)
    return "the server's TLS certificate " + flaw_of_certificate(handle());
  return curl_easy_strerror(code);
}

void Transfer::finish(CURLcode code) {
  CallResult result{.started = started_.value_or(now()), .ended = now()};
  // libcurl reports success for an answer that was cut off inside its headers, or that we refused while it
  // was being resumed.
  if (code == CURLE_OK && head_is_whole_ && why_aborted_.empty()) {
    drop_hop_by_hop(response_.headers);
    result.fate = CallResult::Fate::answered;
    result.retry_after = retry_after_in(response_.headers, wall_clock());
    if (claim_) claim_->resize(response_.body.capacity() + response_.body.size());
    result.response = claim_ ? share_with_claim(std::move(response_), std::move(*claim_))
                             : std::make_shared<const Response>(std::move(response_));
  } else {
    result.fate = started_ ? CallResult::Fate::unanswered : CallResult::Fate::unsent;
    result.cause = cause_of(code);
  }
  done_(std::move(result));
}

}  // namespace order_proxy
