#include "config/dialect_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

#include "config/require.hpp"
#include "util/http/headers.hpp"
#include "util/json/writer.hpp"

namespace order_proxy {
namespace {

using Node = const toml::node&;
using Readers = std::map<std::string, std::function<void(Node)>, std::less<>>;

/// An error that says where it is already.
struct EntryError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse(Node node, std::string_view complaint) {
  throw EntryError(fmt::format("line {}: {}", node.source().begin.line, complaint));
}

/// Hands each entry of the table to the reader of its name.
void read_table(Node node, std::string_view title, const Readers& readers) {
  if (!node.is_table()) refuse(node, fmt::format("{} must be a table", title));
  for (const auto& [key, value] : *node.as_table()) {
    const auto reader = readers.find(name_in(key));
    if (reader == readers.end()) {
      std::vector<std::string_view> names;
      for (const auto& known : readers) names.emplace_back(known.first);
      refuse(value, fmt::format("{} has '{}', but takes only {}. Other settings belong above the first table",
                                title, key.str(), fmt::join(names, ", ")));
    }
    try {
      reader->second(value);
    } catch (const EntryError&) {
      throw;
    } catch (const std::runtime_error& error) {
      refuse(value, fmt::format("{} in {} {}", key.str(), title, error.what()));
    }
  }
}

std::string text_of(Node node) {
  require(node.is_string() && !node.as_string()->get().empty(), "must be some text in quotes");
  return node.as_string()->get();
}

bool truth_of(Node node) {
  require(node.is_boolean(), "must be true or false");
  return node.as_boolean()->get();
}

std::vector<int> statuses_of(Node node) {
  std::vector<int> statuses;
  const auto add = [&](Node status) {
    const std::int64_t number = status.value_exact<std::int64_t>().value_or(0);
    require(number >= 200 && number <= 599, "must be a number from 200 to 599, or a list of such");
    statuses.push_back(static_cast<int>(number));
  };
  if (node.is_array() && !node.as_array()->empty()) {
    for (Node status : *node.as_array()) add(status);
  } else {
    add(node);
  }
  return statuses;
}

std::string json_of(Node node) {
  if (const auto* text = node.as_string()) return json_string(text->get());
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (node.is_table() && node.as_table()->empty()) return "{}";
  if (node.is_array() && node.as_array()->empty()) return "[]";
  throw std::runtime_error("can compare only with a string, a whole number, true, false, {} or []");
}

std::vector<PointedValue> members_of(Node node) {
  constexpr const char* kExpected = R"(must map JSON Pointers to values, as in { "/success" = false })";
  require(node.is_table(), kExpected);
  std::vector<PointedValue> members;
  for (const auto& [key, value] : *node.as_table()) {
    const auto pointer = JsonPointer::parse(std::string(key.str()));
    require(pointer.has_value(), kExpected);
    members.push_back({*pointer, json_of(value)});
  }
  return members;
}

std::vector<AnswerRule> rules_of(Node node, std::string_view table, std::string_view meanings) {
  require(node.is_array(), R"(must be a list, as in [{ status = 503, means = "later" }])");
  const std::string title = fmt::format("an answer of {}", table);
  std::vector<AnswerRule> rules;
  for (Node entry : *node.as_array()) {
    AnswerRule& rule = rules.emplace_back();
    std::string means;
    read_table(entry, title,
               {{"status", [&](Node value) { rule.statuses = statuses_of(value); }},
                {"contains", [&](Node value) { rule.contains = text_of(value); }},
                {"equals", [&](Node value) { rule.equals = text_of(value); }},
                {"body", [&](Node value) { rule.body = members_of(value); }},
                {"means", [&](Node value) { means = text_of(value); }}});
    if (std::ranges::count(split(meanings, ','), means) == 0) {
      refuse(entry, fmt::format("{} {}: means must be one of {}", title,
                                means.empty() ? "has no meaning" : "cannot mean '" + means + "'", meanings));
    }
    if (rule.statuses.empty() && rule.contains.empty() && rule.equals.empty() && rule.body.empty())
      refuse(entry,
             title + " needs status, contains, equals or body, or it would match a gateway's error too");
    rule.means = *named<Meaning>(means);
  }
  return rules;
}

/// Throws unless the settings may give a header of this name.
std::string own_header(std::string_view name) {
  require(is_header_name(name), fmt::format("has '{}', which is no header's name", name));
  Headers alone{{std::string(name), ""}};
  drop_hop_by_hop(alone);
  require(!alone.empty(), fmt::format("has {}, which the proxy sets itself", name));
  return std::string(name);
}

std::vector<CallShape::HeaderTemplate> headers_in(Node node) {
  require(node.is_table(), R"(must be a table, as in { "If-Match" = "*" })");
  std::vector<CallShape::HeaderTemplate> headers;
  for (const auto& [name, entry] : *node.as_table()) {
    const std::string value = text_of(entry);
    require(is_header_value(value), fmt::format("has a control character in {}", name.str()));
    headers.push_back({own_header(name.str()), Template::of_header(value)});
  }
  return headers;
}

std::string one_of(Node node, std::string_view choices) {
  std::string text = text_of(node);
  require(std::ranges::count(split(choices, ','), text) > 0,
          fmt::format("must be one of {}, not '{}'", choices, text));
  return text;
}

/// The entries that [lookup] and [delete] share, with `more` of the table's own.
Readers readers_of(CallShape& call, std::string_view methods, Readers more = {}) {
  more["method"] = [&call, methods](Node node) { call.method = one_of(node, methods); };
  more["body"] = [&call](Node node) { call.body = Template::of_body(text_of(node)); };
  more["headers"] = [&call](Node node) { call.headers = headers_in(node); };
  more["escape"] = [&call](Node node) {
    call.escapes_by_backslash = one_of(node, "double, backslash") == "backslash";
  };
  return more;
}

std::string total_in(Node node) {
  std::string place = text_of(node);
  require(is_header_name(place) || JsonPointer::parse(place),
          R"(must be a JSON Pointer such as "/total", a header's name, or "unpaged")");
  return place;
}

std::vector<std::vector<PointedValue>> skips_in(Node node) {
  require(node.is_array(), R"(must be a list, as in [{ "/status" = "cancelled" }])");
  std::vector<std::vector<PointedValue>> skips;
  for (Node entry : *node.as_array()) {
    skips.push_back(members_of(entry));
    require(!skips.back().empty(), "has an empty entry, which would hide every order");
  }
  return skips;
}

LetterCase letter_case_in(Node node) {
  return one_of(node, "lower, upper") == "lower" ? LetterCase::lower : LetterCase::upper;
}

void read_next(Node node, Dialect& dialect) {
  dialect.lookup_is_paged = text_of(node) != "none";
  dialect.lookup_next = JsonPointer::parse(text_of(node));
  require(!dialect.lookup_is_paged || dialect.lookup_next,
          R"(must be a JSON Pointer such as "/paging/next", or "none")");
}

CredentialTable credential_in(Node node) {
  CredentialTable table;
  read_table(node, "[credential]",
             {{"command", [&](Node value) { table.command = text_of(value); }},
              {"each-call", [&](Node value) { table.each_call = truth_of(value); }},
              {"cancels", [&](Node value) { table.cancels = truth_of(value); }}});
  if (table.command.empty()) refuse(node, "[credential] needs a command");
  return table;
}

}  // namespace

std::string name_in(const toml::key& key) {
  std::string name(key.str());
  std::ranges::replace(name, '_', '-');
  return name;
}

Dialect read_dialect_tables(const toml::table& file, Dialect dialect) {
  const auto read = [&](std::string_view name, std::vector<AnswerRule>& rules, std::string_view meanings,
                        Readers readers) {
    const std::string title = fmt::format("[{}]", name);
    readers["answers"] = [&](Node node) { rules = rules_of(node, title, meanings); };
    if (const toml::node* table = file.get(name)) read_table(*table, title, readers);
  };
  read("create", dialect.create_answers,
       "created, accepted, rejected, duplicate, unauthorized, later, failed, unknown",
       {{"method", [&](Node node) { dialect.create_method = one_of(node, "POST, PUT"); }},
        {"key-header", [&](Node node) { dialect.key_header = own_header(text_of(node)); }}});
  read("lookup", dialect.lookup_answers, "found, absent, other, unauthorized, later, unknown",
       readers_of(dialect.lookup, "GET, POST",
                  {{"next", [&](Node node) { read_next(node, dialect); }},
                   {"total", [&](Node node) { dialect.lookup_total = total_in(node); }},
                   {"skip", [&](Node node) { dialect.lookup_skip = skips_in(node); }},
                   {"case", [&](Node node) { dialect.letter_case = letter_case_in(node); }}}));
  // A GET is sent again when its connection breaks, and a cache may answer it. Neither may happen to a
  // DELETE.
  read("delete", dialect.delete_answers, "deleted, absent, unauthorized, refused, later, failed, unknown",
       readers_of(dialect.removal, "DELETE, POST, PUT, PATCH"));
  if (const toml::node* table = file.get("credential")) dialect.credential = credential_in(*table);
  return dialect;
}

}  // namespace order_proxy
