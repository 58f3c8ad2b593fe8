#include "net/client/http_client.hpp"

#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <span>
#include <system_error>
#include <unordered_map>

#include "net/client/transfer.hpp"

namespace order_proxy {

/// Drives libcurl's multi interface. Its sockets are in an epoll set of their own, which the loop watches
/// as one descriptor: libcurl opens, pools and closes them as it likes.
class HttpClient::Pool {
 public:
  explicit Pool(EventLoop& loop) : timer_(loop) {
    if (epoll_ < 0) throw std::system_error(errno, std::generic_category(), "epoll_create1");
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, 4096L);
    curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(
        multi_, CURLMOPT_SOCKETFUNCTION, +[](CURL*, curl_socket_t socket, int what, void* self, void* known) {
          static_cast<Pool*>(self)->set_interest(socket, what, known != nullptr);
          return 0;
        });
    curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(
        multi_, CURLMOPT_TIMERFUNCTION, +[](CURLM*, long millis, void* self) {
          static_cast<Pool*>(self)->set_timer(millis);
          return 0;
        });
    watch_ = loop.watch(epoll_, [this] { on_ready(); });
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  ~Pool() {
    for (const auto& [handle, transfer] : transfers_) curl_multi_remove_handle(multi_, handle);
    curl_multi_cleanup(multi_);
    watch_.reset();
    ::close(epoll_);
  }

  std::shared_ptr<const Options> options;

  void add(std::unique_ptr<Transfer> transfer) {
    CURL* handle = transfer->handle();
    transfers_.emplace(handle, std::move(transfer));
    if (curl_multi_add_handle(multi_, handle) != CURLM_OK) throw std::bad_alloc();
  }

 private:
  void set_interest(curl_socket_t socket, int what, bool is_known) {
    epoll_event event{
        .events = ((what & CURL_POLL_IN) != 0 ? EPOLLIN : 0U) | ((what & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U),
        .data = {.fd = socket}};
    const int change = is_known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    epoll_ctl(epoll_, what == CURL_POLL_REMOVE ? EPOLL_CTL_DEL : change, socket, &event);
    if (what != CURL_POLL_REMOVE) curl_multi_assign(multi_, socket, this);
  }

  void set_timer(long millis) {
    if (millis < 0) return timer_.cancel();
    timer_.after(Duration{millis}, [this] {
      act(CURL_SOCKET_TIMEOUT, 0);
      finish_transfers();
    });
  }

  void on_ready() {
    std::array<epoll_event, 256> events;
    const int count = epoll_wait(epoll_, events.data(), events.size(), 0);
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
      const bool is_readable = (event.events & (EPOLLIN | EPOLLHUP | EPOLLERR)) != 0;
      act(event.data.fd,
          (is_readable ? CURL_CSELECT_IN : 0) | ((event.events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0));
    }
    finish_transfers();
  }

  void act(curl_socket_t socket, int readiness) {
    int running = 0;
    curl_multi_socket_action(multi_, socket, readiness, &running);
  }

  void finish_transfers() {
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_, &left)) {
      const CURLcode code = message->data.result;
      const auto entry = transfers_.extract(message->easy_handle);
      curl_multi_remove_handle(multi_, entry.key());
      entry.mapped()->finish(code);
    }
  }

  Timer timer_;
  int epoll_ = epoll_create1(EPOLL_CLOEXEC);
  CURLM* multi_ = curl_multi_init();
  std::shared_ptr<void> watch_;
  std::unordered_map<CURL*, std::unique_ptr<Transfer>> transfers_;
};

HttpClient::HttpClient(EventLoop& loop, Options options) {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  pool_ = std::make_unique<Pool>(loop);
  configure(std::move(options));
}

HttpClient::~HttpClient() = default;

void HttpClient::configure(Options options) {
  pool_->options = std::make_shared<const Options>(std::move(options));
}

void HttpClient::send(Outgoing request, std::function<void(CallResult)> done) {
  pool_->add(std::make_unique<Transfer>(std::move(request), pool_->options, std::move(done)));
}

}  // namespace order_proxy
