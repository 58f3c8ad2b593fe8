#include "api/admin/workers.hpp"

#include <utility>  // Asio 1.74 needs it first.

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

namespace order_proxy::admin {

Workers::Workers(std::size_t threads, int most_jobs)
    : most_jobs_(most_jobs), pool_(std::make_unique<boost::asio::thread_pool>(threads)) {}

Workers::~Workers() = default;

bool Workers::take(std::function<void()> job) {
  if (jobs_ >= most_jobs_) return false;
  ++jobs_;
  boost::asio::post(*pool_, [this, job = std::move(job)] {
    job();
    --jobs_;
  });
  return true;
}

}  // namespace order_proxy::admin
