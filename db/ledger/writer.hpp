#pragma once

#include <functional>
#include <future>
#include <optional>

#include "db/ledger/store.hpp"

namespace order_proxy::db {

/// A process's one way to write to the ledger. In `serve` that is the ledger's thread, which runs each job
/// between two batches of orders. So a job must be short, and must wait for nothing but the database.
class Writer {
 public:
  using Job = std::function<void(Store&)>;

  virtual ~Writer() = default;

  /// From any thread. The future is ready once the job has run, and holds whatever the job threw.
  virtual std::future<void> submit(Job job) = 0;
  /// How many fences one job may change.
  [[nodiscard]] virtual std::size_t fences_per_job() const { return kFewFences; }

  /// Waits for the job, and returns what it returns.
  template <class Work>
  auto run(const Work& work) {
    using Result = std::invoke_result_t<Work, Store&>;
    if constexpr (std::is_void_v<Result>) {
      submit(work).get();
    } else {
      std::optional<Result> result;
      submit([&](Store& store) { result.emplace(work(store)); }).get();
      return std::move(*result);
    }
  }

 protected:
  static constexpr std::size_t kFewFences = 128;
};

/// The writer of a command, which runs each job at once on the command's own connection.
class CommandWriter final : public Writer {
 public:
  /// `yielding` changes a few fences at a time and rests in between, so that a service never waits long.
  enum class Pace { yielding, alone };

  explicit CommandWriter(Store& store, Pace pace = Pace::yielding) : store_(store), pace_(pace) {}

  std::future<void> submit(Job job) override;
  [[nodiscard]] std::size_t fences_per_job() const override;

 private:
  Store& store_;
  Pace pace_;
};

}  // namespace order_proxy::db
