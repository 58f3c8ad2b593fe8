#include "outbound/legacy/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/protocol/reference.hpp"
#include "util/http/headers.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

/// The longest value of a record that a DELETE can hold.
constexpr std::size_t kMaxRecordValueBytes = 4096;

bool is_of_xml(const Node& node) {
  return node.format() == BodyFormat::xml;
}

std::optional<Node> first_child(const Node& node) {
  std::optional<Node> first;
  node.for_each_child([&](std::string_view /*name*/, const Node& child) {
    first = child;
    return false;
  });
  return first;
}

/// A string, an integer or XML's text, without the white space that lays XML out. Empty for all else, and
/// for text whose bytes are not UTF-8, since it could not be sent back as it is.
std::string exact_text(const std::optional<Node>& value) {
  const auto text = value ? value->text() : std::nullopt;
  if (!text) return "";
  if (is_of_xml(*value)) return std::string(trimmed(*text, " \t\r\n"));
  return is_utf8(value->source()) ? *text : "";
}

/// Whether the value is `null`, `false` or `""`, or what XML has for them.
bool is_nothing(const Node& value) {
  if (!is_of_xml(value)) return std::ranges::count(std::array{"null", "false", R"("")"}, value.source()) > 0;
  if (first_child(value)) return value.has({*JsonPointer::parse("/@nil"), "true"});
  return exact_text(value).empty() || exact_text(value) == "false";
}

bool is_error(std::string_view name, const Node& value) {
  const auto is_called = [&](std::string_view word) { return same_but_for_case(trimmed(name, "@"), word); };
  if (std::ranges::none_of(std::array{"error", "errors", "fault"}, is_called)) return false;
  const bool is_empty = !first_child(value) && (value.is_array() || value.source().starts_with('{'));
  return !is_empty && !is_nothing(value) && exact_text(value) != "0";
}

bool has_child(const Node& node, const Node::Visitor& matches) {
  bool is_there = false;
  node.for_each_child([&](std::string_view name, const Node& child) {
    is_there = matches(name, child);
    return !is_there;
  });
  return is_there;
}

/// Whether the node has an error among its children, or any node that the steps lead through.
bool has_error_on(const Node& node, std::span<const std::string> steps) {
  return has_child(node, [&](std::string_view name, const Node& child) {
    return is_error(name, child) ||
           (!steps.empty() && name == steps.front() && has_error_on(child, steps.subspan(1)));
  });
}

bool has_descendant(const Node& node, std::string_view wanted) {
  return has_child(node, [&](std::string_view name, const Node& child) {
    return same_but_for_case(name, wanted) || has_descendant(child, wanted);
  });
}

/// How many records match by the answer's own account, if it gives one. `listed` is how many it holds.
std::optional<std::int64_t> total_of(const Response& response, const Node& body, const std::string& place,
                                     std::int64_t listed) {
  if (place == "unpaged") return listed;
  if (place.starts_with('/')) return parse_count(exact_text(body.at(*JsonPointer::parse(place))));
  const std::string* value = find_header(response.headers, place);
  // Content-Range has the total after a slash, as in 0-24/3573.
  return value != nullptr ? parse_count(value->substr(value->rfind('/') + 1)) : std::nullopt;
}

/// Sorts the records of one answer: those of the reference are kept, and the rest are counted.
class Sieve {
 public:
  Sieve(const Call& call, const Dialect& dialect, bool is_exact)
      : dialect_(dialect), id_(call.legacy_id), is_exact_(is_exact) {
    const Reference reference{call.reference.text, dialect.lookup_reference.size() - 1};
    for (const std::string_view part : reference.parts())
      parts_.push_back(protocol::fence_of({std::string(part)}));
  }

  /// `whole` is the record again, or the XML whose root it is. A pointer may start at either.
  void take(const Node& record, const Node& whole) {
    const auto base_of = [&](const JsonPointer& pointer) -> const Node& {
      return &whole != &record && whole.at(pointer) ? whole : record;
    };
    const auto at = [&](const JsonPointer& pointer) { return base_of(pointer).at(pointer); };
    const auto is_met = [&](const std::vector<PointedValue>& values) {
      return std::ranges::all_of(values,
                                 [&](const auto& value) { return base_of(value.pointer).has(value); });
    };
    ++listed;
    std::string id = dialect_.lookup_id ? as_id(exact_text(at(*dialect_.lookup_id))) : "";
    const Whose whose = whose_is(at, id);
    // Another order's record shows that the legacy did not filter, even if that record is to be skipped.
    if (whose == Whose::another) {
      ++others;
    } else if (std::ranges::any_of(dialect_.lookup_skip, is_met)) {
      return;
    } else if (whose == Whose::unclear && (!is_exact_ || id.empty())) {
      ++unclear;
    } else {
      Record& kept = records.emplace_back(
          Record{std::move(id), whose == Whose::ours, record.source(), is_of_xml(record)});
      for (const JsonPointer& pointer : dialect_.record_pointers) {
        if (std::string value = exact_text(at(pointer)); value.size() <= kMaxRecordValueBytes)
          kept.values[pointer.text] = std::move(value);
      }
    }
  }

  std::vector<Record> records;
  std::int64_t listed = 0;
  std::int64_t others = 0;
  std::int64_t unclear = 0;  ///< Records that may or may not be of the reference.

 private:
  enum class Whose { ours, another, unclear };

  Whose whose_is(const auto& at, const std::string& id) const {
    Whose whose = parts_.size() == dialect_.lookup_reference.size() ? Whose::ours : Whose::unclear;
    for (std::size_t n = 0; n < parts_.size(); ++n) {
      const std::optional<Node> value = at(dialect_.lookup_reference[n]);
      const auto shown = value ? value->text() : std::nullopt;
      if (shown && protocol::fence_of({*shown}) != parts_[n]) return Whose::another;
      if (shown) continue;
      // A list of all orders also has those that staff made without a reference.
      if (value && !is_exact_ && is_nothing(*value) && (id.empty() || id != id_)) return Whose::another;
      whose = Whose::unclear;
    }
    return whose;
  }

  const Dialect& dialect_;
  std::string id_;
  bool is_exact_;
  std::vector<FenceName> parts_;
};

/// Passes the answer's list through the sieve, and returns whether there is one.
bool sift_list(const Node& body, const Dialect& dialect, Sieve& sieve) {
  const auto take = [&](const Node& record) { sieve.take(record, record); };
  const auto& items = dialect.lookup_items;
  if (items && body.for_each_item(*items, take)) {
    if (!is_of_xml(body) || sieve.listed > 0) return true;
    // XML has no mark for an empty list. Text in its place is a message, and an item that is spelt otherwise
    // or lies deeper shows a wrong pointer.
    const auto parent = body.at({.steps = {items->steps.begin(), items->steps.end() - 1}});
    return exact_text(parent).empty() && !has_descendant(*parent, items->steps.back());
  }
  const bool may_be_the_body = !items || items->text == "/" || dialect.lookup.method == "GET";
  return may_be_the_body && body.for_each_item({}, take);
}

/// What it means that none of the records is of the reference. Only a list can have a `total`.
Shown without_record(const Sieve& sieve, bool is_list, std::optional<std::int64_t> total,
                     const Dialect& dialect) {
  if (sieve.others > 0 && dialect.lookup_total.empty())
    return {.meaning = Meaning::other,
            .cause = "it shows only orders with other references. If it is meant to, set total in [lookup]"};
  if (sieve.unclear > 0) {
    return {.cause = fmt::format("it shows no order: a record has no {}reference at --lookup-reference ({})",
                                 dialect.lookup_is_exact ? "id at --lookup-id and no " : "",
                                 dialect.lookup_reference.back().text)};
  }
  if (total && total != sieve.listed) {
    return {.meaning = Meaning::other,
            .cause = fmt::format("it lists {} of {} records, and the order may be among the rest",
                                 sieve.listed, *total)};
  }
  if (!total && !dialect.lookup_total.empty() && sieve.listed > 0) {
    return {.meaning = Meaning::other,
            .cause = is_list
                         ? fmt::format("it does not say at {} how many records match", dialect.lookup_total)
                         : "it is one record, and total in [lookup] expects a list"};
  }
  return {.meaning = Meaning::absent};
}

}  // namespace

std::string as_id(std::string text) {
  const bool is_fit =
      text.size() <= protocol::kMaxReferenceBytes && is_utf8(text) && text.find('\0') == std::string::npos;
  return is_fit ? std::move(text) : "";
}

std::string id_at(const Node& body, const std::optional<JsonPointer>& pointer) {
  return pointer ? as_id(exact_text(body.at(*pointer))) : "";
}

bool reports_error(const Response& response, const Node& body, const JsonPointer& way) {
  if (response.status != 200) return false;
  if (way.steps.empty() && is_of_xml(body)) {
    const Node root = *first_child(body);
    return has_error_on(body, {}) || has_error_on(root, std::array<std::string, 1>{"Body"});
  }
  return has_error_on(body, std::span(way.steps).first(std::max<std::size_t>(way.steps.size(), 1) - 1));
}

bool has_next_page(const Response& response, const std::optional<Node>& body, const Dialect& dialect) {
  if (!dialect.lookup_is_paged || !is_success(response.status)) return false;
  if (links_to_next_page(response.headers)) return true;
  const auto leads_on = [&](const std::optional<JsonPointer>& pointer) {
    const auto next = body && pointer ? body->at(*pointer) : std::nullopt;
    return next && !is_nothing(*next);
  };
  static const std::array kUsualPlaces{JsonPointer::parse("/@odata.nextLink"),
                                       JsonPointer::parse("/d/__next"), JsonPointer::parse("/nextPageToken"),
                                       JsonPointer::parse("/next"), JsonPointer::parse("/links/next")};
  return leads_on(dialect.lookup_next) || std::ranges::any_of(kUsualPlaces, leads_on);
}

Shown read_records(const Call& call, const Response& response, const Node& body, const Dialect& dialect) {
  Sieve sieve(call, dialect, dialect.lookup_is_exact || call.at_delete_url);
  const bool is_list = !call.at_delete_url && sift_list(body, dialect, sieve);
  const bool lacks_list = !is_list && !call.at_delete_url && dialect.lookup_items;
  if (!is_list && !lacks_list) sieve.take(is_of_xml(body) ? *first_child(body) : body, body);

  // An RPC endpoint answers 200 whatever happens, and may put an empty list beside its error.
  if (std::ranges::none_of(sieve.records, &Record::shows_reference) &&
      reports_error(response, body, dialect.lookup_items.value_or(JsonPointer{})))
    return {.cause =
                "its body reports an error. If that error says that there is no such order, describe it in "
                "[lookup] answers"};
  if (lacks_list)
    return {.cause = fmt::format("it has no list at --lookup-items ({})", dialect.lookup_items->text)};

  Shown shown{.meaning = Meaning::found, .records = std::move(sieve.records)};
  if (shown.records.empty()) {
    const auto total = is_list ? total_of(response, body, dialect.lookup_total, sieve.listed) : std::nullopt;
    shown = without_record(sieve, is_list, total, dialect);
  }
  shown.is_list = is_list;
  return shown;
}

}  // namespace order_proxy
