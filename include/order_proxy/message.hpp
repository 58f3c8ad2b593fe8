#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "order_proxy/status.hpp"
#include "order_proxy/values.hpp"

// The parts of HTTP messages that pass through the proxy. All of them are secrets: they are sealed in
// the ledger, and never logged. They are immutable once shared, so any thread may read them.

namespace order_proxy {

struct Header {
  std::string name;
  std::string value;

  [[nodiscard]] bool is(std::string_view other) const { return same_but_for_case(name, other); }
  bool operator==(const Header&) const = default;
};
using Headers = std::vector<Header>;

/// The first value under a name, or null.
inline const std::string* find_header(const Headers& headers, std::string_view name) {
  const auto found = std::ranges::find_if(headers, [&](const Header& header) { return header.is(name); });
  return found == headers.end() ? nullptr : &found->value;
}

/// What the legacy gets from a consumer's request, but for the body.
struct Envelope {
  std::string query;    ///< Without the question mark.
  Headers client_keys;  ///< Apart from the rest, since a DELETE may have to swap them.
  Headers headers;
  Headers spare_keys;  ///< Of a request that cancelled the order. Not sent unless `client_keys` are refused.

  bool operator==(const Envelope&) const = default;
};

/// Whose credential this is, and what it allows. An order borrows only a credential of its own grant.
struct Grant {
  ConsumerId consumer;
  std::optional<Digest>
      digest;  ///< `Request::grant`. A grant without one matches every grant of its consumer.

  [[nodiscard]] bool matches(const Grant& other) const {
    return consumer == other.consumer && (!digest || !other.digest || digest == other.digest);
  }
  auto operator<=>(const Grant&) const = default;
};

/// The client keys of the latest request with one grant.
struct NewestCredential {
  Headers client_keys;
  WallTime since{};  ///< Later than that of its consumer's earlier ones, so it also tells credentials apart.
};
using NewestCredentials = std::map<Grant, NewestCredential>;

/// The newest credential that matches the grant, or null.
inline const NewestCredentials::value_type* newest_for(const NewestCredentials& credentials,
                                                       const Grant& grant) {
  const NewestCredentials::value_type* newest = nullptr;
  for (auto one = credentials.lower_bound({grant.consumer});
       one != credentials.end() && one->first.consumer == grant.consumer; ++one) {
    if (one->first.matches(grant) && (newest == nullptr || one->second.since > newest->second.since))
      newest = &*one;
  }
  return newest;
}

using Body = std::shared_ptr<const std::string>;

struct Response {
  int status = 0;
  Headers headers;
  std::string body;
  /// If this is not zero, the other members are empty: the response only stands in for an answer of about
  /// this size in the ledger. A commit leaves that answer as it is.
  std::size_t bytes_in_ledger = 0;

  static std::shared_ptr<const Response> stand_in(std::size_t bytes) {
    return std::make_shared<const Response>(Response{.bytes_in_ledger = bytes});
  }
  [[nodiscard]] bool is_stand_in() const { return bytes_in_ledger > 0; }
  bool operator==(const Response&) const = default;
};
/// A larger answer leaves memory once it is durable, and is read again when a reply needs it.
inline constexpr std::size_t kLargestKeptAnswer = 4096;

/// Where one consumer's webhooks go.
struct Endpoint {
  Secret url;                ///< Its path or query often is a credential.
  std::vector<Secret> keys;  ///< More than one while a secret is being replaced.
};

}  // namespace order_proxy
