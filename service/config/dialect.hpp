#pragma once

#include <optional>
#include <string>
#include <vector>

#include "order_proxy/meaning.hpp"
#include "order_proxy/state.hpp"
#include "util/document/shape.hpp"
#include "util/http/template.hpp"
#include "util/json/reader.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {

/// One entry of an `answers` list. It matches an answer that meets all the conditions that it has.
struct AnswerRule {
  std::vector<int> statuses;
  std::string contains;
  std::string equals;  ///< The whole body, without white space around it.
  std::vector<PointedValue> body;
  Meaning means = Meaning::unknown;

  bool operator==(const AnswerRule&) const = default;
};

/// How a lookup or a DELETE is written, beyond its URL.
struct CallShape {
  struct HeaderTemplate {
    std::string name;
    Template value;

    bool operator==(const HeaderTemplate&) const = default;
  };

  std::string method;
  Template body;
  std::vector<HeaderTemplate> headers;
  bool escapes_by_backslash = false;

  bool operator==(const CallShape&) const = default;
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
  /// Where the lookup's answer says how many records match: a pointer, a header's name or "unpaged", if at
  /// all.
  std::string lookup_total;
  /// A record counts as not there if it has all the values of one of these.
  std::vector<std::vector<PointedValue>> lookup_skip;
  LetterCase letter_case = LetterCase::kept;  ///< In which the legacy saves a reference.

  std::vector<AnswerRule> create_answers;
  std::vector<AnswerRule> lookup_answers;
  std::vector<AnswerRule> delete_answers;

  std::string key_header;
  std::string create_method = "POST";
  CallShape lookup{.method = "GET"};
  CallShape removal{.method = "DELETE"};
  CredentialTable credential;

  // These follow from the settings above and from the URLs.
  bool has_lookup = true;
  /// The lookup asks for the whole reference and nothing else, so a record need not show the reference.
  bool lookup_is_exact = true;
  bool lookup_is_search = false;  ///< A miss is known from the start to be an empty list, and never a 404.
  std::vector<JsonPointer> record_pointers;  ///< Of each `{record:POINTER}` in the DELETE.

  /// For a lookup or a DELETE.
  [[nodiscard]] const CallShape& shape_of(Verb verb) const { return verb == Verb::lookup ? lookup : removal; }

  bool operator==(const Dialect&) const = default;
};

}  // namespace order_proxy
