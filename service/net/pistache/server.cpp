#include "net/pistache/server.hpp"

#include <pistache/endpoint.h>
#include <pistache/peer.h>

#include <deque>

// Pistache accepts connections, reads from them and ends idle ones. It is kept from two other jobs:
//
// - Parsing. Its parser spins on a split chunk, takes the rest of a refused body for a request, and throws
//   on ordinary headers. Each `Exchange` reads its request with the order port's parser.
// - Writing. It queues writes by descriptor number, so when a client hangs up the next one may get the
//   answer, and it spins while a client does not read. Each `Exchange` writes its own answer.

namespace order_proxy {
namespace {

namespace Http = Pistache::Http;
using PeerPtr = std::shared_ptr<Pistache::Tcp::Peer>;

constexpr const char* kExchange = "exchange";
/// Each takes two of the descriptors that the order port leaves free.
constexpr std::size_t kMostListenedTo = 32;
constexpr std::chrono::seconds kTimeToAsk{10};

class Handler final : public Http::Handler {
 public:
  std::shared_ptr<Pistache::Tcp::Handler> clone() const override { return std::make_shared<Handler>(*this); }

  Handler(std::size_t max_body, PistacheServer::Handle handle)
      : max_body_(max_body), handle_(std::move(handle)) {}

 private:
  static std::shared_ptr<Exchange> exchange_of(const PeerPtr& peer) {
    return std::static_pointer_cast<Exchange>(peer->getData(kExchange));
  }

  void onConnection(const PeerPtr& peer) override {
    // Pistache times a connection by its parser. It closes an idle one, but would write a 408 to any other.
    peer->putData(ParserData, std::make_shared<Http::RequestParser>(kMaxHeaderBytes));
    peer->setIdle(true);
    peer->putData(kExchange, std::make_shared<Exchange>(peer->fd(), max_body_));

    // The oldest connection makes room, so that silent clients cannot keep others out.
    std::erase_if(peers_, [](const auto& known) { return known.expired(); });
    peers_.push_back(peer);
    if (peers_.size() <= kMostListenedTo) return;
    if (const PeerPtr oldest = peers_.front().lock()) exchange_of(oldest)->stop_listening();
    peers_.pop_front();
  }

  void onInput(const char* bytes, std::size_t size, const PeerPtr& peer) override {
    if (const auto exchange = exchange_of(peer); exchange->receive({bytes, size})) handle_(exchange);
  }

  /// Never called, since `onInput` gives Pistache's parser nothing.
  void onRequest(const Http::Request& /*request*/, Http::ResponseWriter /*writer*/) override {}

  std::size_t max_body_;
  PistacheServer::Handle handle_;
  std::deque<std::weak_ptr<Pistache::Tcp::Peer>> peers_;
};

}  // namespace

PistacheServer::PistacheServer(const std::string& address, std::size_t max_body, const Handle& handle)
    : endpoint_(std::make_unique<Http::Endpoint>(Pistache::Address(address))) {
  using Pistache::Tcp::Options;
  endpoint_->init(Http::Endpoint::options()
                      .threads(1)
                      .threadsName("admin")
                      .flags(Options::ReuseAddr | Options::CloseOnExec)
                      .keepaliveTimeout(kTimeToAsk));
  endpoint_->setHandler(std::make_shared<Handler>(max_body, handle));
  endpoint_->serveThreaded();
}

PistacheServer::~PistacheServer() = default;

int PistacheServer::port() const {
  return endpoint_->getPort();
}

}  // namespace order_proxy
