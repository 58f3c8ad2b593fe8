#pragma once

#include <optional>
#include <string>
#include <vector>

#include "order_proxy/meaning.hpp"
#include "order_proxy/message.hpp"
#include "util/http/template.hpp"
#include "util/json/reader.hpp"

namespace order_proxy {

/// One entry of an `answers` list. It matches an answer that meets all the conditions that it has.
struct AnswerRule {
  struct Member {
    JsonPointer pointer;
    std::string json;  ///< The value that the body must have there.

    bool operator==(const Member&) const = default;
  };

  std::vector<int> statuses;
  std::string contains;
  std::vector<Member> body;
  Meaning means = Meaning::unknown;

  bool operator==(const AnswerRule&) const = default;
};

/// The table [credential]: how the proxy gets a credential of its own for lookups and DELETEs.
struct CredentialTable {
  std::string command;  ///< Empty if there is no such table.
  bool each_call = false;
  bool cancels = false;

  bool operator==(const CredentialTable&) const = default;
};

/// How one legacy differs from another, beyond its URLs. docs/legacy.md explains each part.
struct Dialect {
  /// In the answer to a POST. No value means that this legacy has no ids.
  std::optional<JsonPointer> id = JsonPointer::parse("/id");
  /// In a record that the lookup shows.
  std::optional<JsonPointer> lookup_id = id;
  std::vector<JsonPointer> lookup_reference{*JsonPointer::parse("/orderRef")};
  /// The list of records in the lookup's answer.
  std::optional<JsonPointer> lookup_items;
  /// Whether the lookup's answer may point to a next page, and where it does so besides the usual places.
  bool lookup_is_paged = true;
  std::optional<JsonPointer> lookup_next;

  std::vector<AnswerRule> create_answers;
  std::vector<AnswerRule> lookup_answers;
  std::vector<AnswerRule> delete_answers;

  std::string key_header;
  std::string delete_method = "DELETE";
  Template delete_body;
  Headers delete_headers;

  CredentialTable credential;

  bool operator==(const Dialect&) const = default;
};

}  // namespace order_proxy
