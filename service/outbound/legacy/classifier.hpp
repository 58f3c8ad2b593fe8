#pragma once

#include <atomic>
#include <memory>

#include "config/dialect.hpp"
#include "order_proxy/legacy.hpp"
#include "util/document/node.hpp"

namespace order_proxy {

/// The one place that turns the legacy's answers into meanings. It does no I/O. docs/legacy.md has its table.
class Classifier {
 public:
  explicit Classifier(Dialect dialect)
      : dialect_(std::move(dialect)),
        lookup_is_search_(std::make_shared<std::atomic<bool>>(dialect_.lookup_is_search)) {}

  /// Takes what the HTTP client saw, and fills in the rest of the result.
  CallResult classify(const Call& call, CallResult result);

 private:
  // `body` is that of the result's response, if it is JSON or XML.
  Meaning read_create(const std::optional<Node>& body, CallResult& result) const;
  Meaning read_lookup(const Call& call, const std::optional<Node>& body, CallResult& result);
  Meaning read_success(const Call& call, const std::optional<Node>& body, CallResult& result);
  Meaning read_delete(const std::optional<Node>& body, CallResult& result) const;

  Dialect dialect_;
  /// A search shows a miss as an empty list, so its 404 only says that the route is away.
  /// Copies of a classifier share what they learn of this, so that a copy can work on another thread.
  std::shared_ptr<std::atomic<bool>> lookup_is_search_;
};

}  // namespace order_proxy
