#include "config/calls.hpp"

#include <algorithm>
#include <set>

#include "config/require.hpp"
#include "core/protocol/reference.hpp"
#include "util/crypto/digest.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

using Placeholder = Template::Placeholder;
using Slots = std::vector<Template::Slot>;

/// The placeholders that say which order a call is about. A header does not, since a legacy may ignore it.
Slots addressing_slots(const Template& url, const CallShape& call) {
  Slots slots = url.slots();
  slots.insert(slots.end(), call.body.slots().begin(), call.body.slots().end());
  return slots;
}

Slots all_slots(const Template& url, const CallShape& call) {
  Slots slots = addressing_slots(url, call);
  for (const auto& header : call.headers)
    slots.insert(slots.end(), header.value.slots().begin(), header.value.slots().end());
  return slots;
}

bool holds(const Slots& slots, Placeholder placeholder) {
  return std::ranges::count(slots, placeholder, &Template::Slot::placeholder) > 0;
}

bool holds_all_parts(const Slots& slots, const Resource& r) {
  std::set<std::size_t> numbers;
  for (const Template::Slot& slot : slots) {
    if (slot.placeholder == Placeholder::reference) numbers.insert(slot.number);
  }
  return numbers.contains(0) || numbers.size() == r.shape.reference.size();
}

void check_parts(std::string_view call, const Slots& slots, const Resource& r) {
  for (const Template::Slot& slot : slots) {
    require(slot.number <= r.shape.reference.size(),
            fmt::format("{} holds {{reference.{}}}, but --reference has no such part", call, slot.number));
  }
}

/// What stands between one part of the reference and the next part in a template.
struct Separator {
  std::size_t after = 0;  ///< The number of the first of those parts.
  std::string text;
};

std::vector<Separator> separators_of(const Resource& r) {
  constexpr std::string_view kPart = "{reference.";
  std::vector<Separator> separators;
  for (const Template* one :
       {&r.create_url, &r.lookup_url, &r.delete_url, &r.dialect.lookup.body, &r.dialect.removal.body}) {
    const std::string& text = one->source();
    for (std::size_t at = text.find(kPart), next = 0; at != std::string::npos; at = next) {
      const std::size_t end = text.find('}', at);
      next = text.find(kPart, end);
      if (next == std::string::npos) break;
      const auto number = parse_count(text.substr(at + kPart.size(), end - at - kPart.size()));
      if (number)
        separators.push_back(
            {static_cast<std::size_t>(*number), percent_decoded(text.substr(end + 1, next - end - 1))});
    }
  }
  return separators;
}

bool is_json_template(const Template& body, const Resource& r) {
  Template::Values ones{.reference = "1", .id = "1", .reference_parts = {r.shape.reference.size(), "1"}};
  for (const Template::Slot& slot : body.slots()) ones.record[slot.pointer] = "1";
  return !flaw_of_json(body.expand(ones).value_or(""));
}

/// Gives a body its `Content-Type`, which decides how values are escaped in it. Returns whether it has one.
bool complete_body(std::string_view table, CallShape& call, const Resource& r) {
  const std::string text = call.body.source();
  const auto given = std::ranges::find_if(
      call.headers, [](const auto& header) { return same_but_for_case(header.name, "Content-Type"); });
  std::string type = given != call.headers.end() ? given->value.source() : "";
  if (type.empty()) {
    if (trimmed(text, " \t\r\n").starts_with('<')) type = "text/xml; charset=utf-8";
    if (is_json_template(call.body, r)) type = "application/json";
    if (!type.empty()) call.headers.push_back({"Content-Type", Template::of_header(type)});
  }
  naming(fmt::format("body in {}", table), [&] { call.body = Template::of_body(text, type); });
  return !type.empty();
}

/// The legacy's URL with `/{reference}` added to its path. It is not parsed and written anew, since
/// `Policy::route` depends on its spelling.
std::string default_delete_url(std::string_view legacy_url) {
  const std::size_t query = std::min(legacy_url.find('?'), legacy_url.size());
  const std::string_view path = legacy_url.substr(0, query);
  return fmt::format("{}/{{reference}}{}", path.substr(0, path.find_last_not_of('/') + 1),
                     legacy_url.substr(query));
}

/// A digest, since a URL's query may hold a credential. It is short, since every unsettled order carries it.
/// A call adds its method and its body only if it has its own, which keeps the routes that ledgers hold.
std::string route_of(const std::string& legacy_url, const Resource& r) {
  std::string text = legacy_url + " " + r.delete_url.source();
  const auto add = [&](std::string_view label, const CallShape& call, std::string_view usual_method) {
    if (call.method != usual_method || !call.body.source().empty())
      text += fmt::format("{}{} {}", label, call.method, call.body.source());
  };
  add(" ", r.dialect.removal, "DELETE");
  add("\nlookup ", r.dialect.lookup, "GET");
  if (r.dialect.create_method != "POST") text += "\ncreate " + r.dialect.create_method;
  return to_hex(bytes_of(plain_digest(text)).substr(0, 6));
}

void complete_create(Resource& r, const std::string& legacy_url) {
  // A PUT may overwrite an order, so the legacy's answer would never show that the reference was taken.
  if (r.dialect.create_method == "PUT") r.policy.accepts_duplicates = true;
  if (legacy_url.find('{') == std::string::npos) return;
  naming("--legacy-url:", [&] { r.create_url = Template::of_url(legacy_url); });
  require(!r.create_url.holds(Placeholder::id) && !r.create_url.holds(Placeholder::record),
          "--legacy-url: can hold no placeholder but {reference}");
  check_parts("--legacy-url", r.create_url.slots(), r);
  require(r.dialect.create_method != "PUT" || r.create_url.slots().empty() ||
              holds_all_parts(r.create_url.slots(), r),
          "--legacy-url: a PUT must hold every part of the reference, or it would overwrite another order");
}

void complete_lookup(Resource& r) {
  Dialect& dialect = r.dialect;
  r.policy.has_lookup = dialect.has_lookup = r.written.contains("lookup-url");
  require(!r.policy.has_lookup || !r.no_lookup, "--lookup-url and --no-lookup contradict each other");
  require(
      r.policy.has_lookup || r.no_lookup,
      "--lookup-url or --no-lookup is required. Without a lookup, a DELETE could hit an order that was made "
      "before the proxy was there: --no-lookup says that the ledger knows every such reference");
  if (!r.written.contains("lookup-id")) dialect.lookup_id = dialect.id;
  if (!r.written.contains("lookup-reference")) dialect.lookup_reference = r.shape.reference;
  require(dialect.lookup_reference.size() == r.shape.reference.size(),
          "--lookup-reference must have as many pointers as --reference: a record must show every part");
  if (r.no_lookup) return;

  const Slots all = all_slots(r.lookup_url, dialect.lookup);
  check_parts("the lookup", all, r);
  require(
      !holds(all, Placeholder::id) && !holds(all, Placeholder::record),
      "--lookup-url and [lookup] can hold no placeholder but {reference}. For GraphQL's field, write { id }");
  const Slots slots = addressing_slots(r.lookup_url, dialect.lookup);
  require(holds(slots, Placeholder::reference) || !dialect.lookup_total.empty(),
          "--lookup-url: must hold {reference}, unless the body in [lookup] does, or [lookup] has a total");
  dialect.lookup_is_exact = dialect.lookup_total.empty() && holds_all_parts(slots, r);
  dialect.lookup_is_search =
      dialect.lookup_items || !dialect.lookup_total.empty() || !r.lookup_url.holds(Placeholder::reference);
  r.policy.looks_up_by_path = r.lookup_url.holds(Placeholder::reference, Template::Part::path);

  const bool is_typed = complete_body("[lookup]", dialect.lookup, r);
  if (dialect.lookup.body.source().empty()) {
    require(dialect.lookup.method != dialect.create_method ||
                r.lookup_url.source() != r.written.at("legacy-url").back(),
            "[lookup] needs a body: a POST to --legacy-url without one might place an empty order");
    return;
  }
  require(dialect.lookup.method != "GET",
          R"(the body in [lookup] needs method = "POST": many servers ignore the body of a GET)");
  require(is_typed,
          "the body in [lookup] is neither JSON nor XML. If that is meant, give its Content-Type in headers");
}

void complete_delete(Resource& r) {
  const Template& url = r.delete_url;
  Dialect& dialect = r.dialect;
  Policy& policy = r.policy;
  check_parts("the DELETE", all_slots(url, dialect.removal), r);
  complete_body("[delete]", dialect.removal, r);
  const Slots slots = addressing_slots(url, dialect.removal);
  require(holds(slots, Placeholder::id) || holds_all_parts(slots, r),
          fmt::format("--delete-url: must hold {{reference}} or {{id}}, unless the body in [delete] does{}",
                      holds(slots, Placeholder::reference)
                          ? ". Some parts of a reference may fit other orders too"
                          : ""));

  for (const Template::Slot& slot : all_slots(url, dialect.removal)) {
    const bool is_in_path = slot.part == Template::Part::path;
    if (slot.placeholder == Placeholder::id) {
      policy.deletes_by_id = true;
      policy.id_is_in_path |= is_in_path;
    } else if (slot.placeholder == Placeholder::reference) {
      policy.deletes_by_path |= is_in_path;
      policy.deletes_by_query |= !is_in_path && (slot.is_in_filter() || policy.changes_case);
    } else {
      policy.deletes_by_record = true;
      dialect.record_pointers.push_back(*JsonPointer::parse(slot.pointer));
    }
  }
  if (url == r.lookup_url && dialect.lookup.method == "GET") {
    policy.delete_url = Policy::DeleteUrl::is_lookup;
  } else if (dialect.removal.method != "DELETE") {
    policy.delete_url = Policy::DeleteUrl::is_action;
  }
  require(!policy.deletes_by_id || dialect.id || (policy.has_lookup && dialect.lookup_id),
          "the DELETE holds {id}, but --legacy-id is none: delete by {reference}, or give --lookup-id");
  require(!policy.deletes_by_record || policy.has_lookup,
          "the DELETE holds {record:...}, which needs --lookup-url: only a lookup shows the record");
}

std::optional<std::string> flaw_in_urls(const Resource& r, const Reference& reference) {
  if (r.create_url.slots().empty() && r.shape.reference.size() == 1) return std::nullopt;
  const Template::Values values = template_values(r.dialect, Verb::post, reference);
  for (const Template::Slot& slot : r.create_url.slots()) {
    const auto is_addressable = slot.part == Template::Part::path ? protocol::is_addressable_in_path
                                                                  : protocol::is_addressable_in_search;
    if (!is_addressable({std::string(values.of(slot))}, r.policy))
      return "might lead to another order in --legacy-url: it has characters that --reference-characters "
             "does not name, or 16 digits or more";
  }
  for (const auto& [after, text] : separators_of(r)) {
    const std::string part(values.of({.number = after}));
    if (ascii_lowered(part + text).find(ascii_lowered(text)) < part.size())
      return fmt::format(
          "might read like another: its part {} holds what separates the parts in a call to the legacy",
          after);
  }
  return std::nullopt;
}

std::optional<std::string> flaw_in_lookup(const Dialect& dialect, const Reference& reference) {
  const CallShape& lookup = dialect.lookup;
  if (lookup.body.slots().empty() && lookup.headers.empty()) return std::nullopt;
  const Template::Values values = template_values(dialect, Verb::lookup, reference);
  if (!lookup.body.expand(values)) {
    return "cannot stand in the body of the lookup: without quotes of its own it must be an integer, or "
           "within a text one word, and in CDATA it cannot hold any of & < > \" ' \\";
  }
  if (std::ranges::any_of(lookup.headers, [&](const auto& header) { return !header.value.expand(values); }))
    return "cannot stand in a header of the lookup, which takes only ASCII without spaces around it";
  return std::nullopt;
}

}  // namespace

void complete_calls(Resource& r) {
  for (const std::string name : {"legacy-url", "lookup-url", "delete-url"}) {
    require(!r.written.contains(name) || !Url::parse(r.written.at(name).back()).has_user,
            fmt::format("--{} cannot hold a user: the legacy gets each consumer's own credential", name));
  }
  const std::string& legacy_url = r.written.at("legacy-url").back();
  complete_create(r, legacy_url);
  if (!r.written.contains("delete-url")) {
    naming("--delete-url:", [&] {
      r.delete_url = Template::of_url(
          holds_all_parts(r.create_url.slots(), r) ? legacy_url : default_delete_url(legacy_url));
    });
  }
  r.policy.route = route_of(legacy_url, r);
  r.policy.changes_case = r.dialect.letter_case != LetterCase::kept;
  complete_lookup(r);
  complete_delete(r);
  require(std::ranges::none_of(separators_of(r), [](const Separator& one) { return one.text.empty(); }),
          "two parts of the reference stand side by side in a URL or a body, so that 1 and 23 would read "
          "like 12 and 3: put a separator between them");

  for (const Template* url : {&r.lookup_url, &r.delete_url}) {
    for (const Template::Slot& slot : url->slots()) {
      if (slot.placeholder == Placeholder::reference && slot.part == Template::Part::path)
        r.policy.parts_in_paths.insert(slot.number);
    }
  }
}

Template::Values template_values(const Dialect& dialect, Verb verb, const Reference& reference) {
  const Reference saved{in_case(reference.text, verb == Verb::post ? LetterCase::kept : dialect.letter_case),
                        dialect.lookup_reference.size() - 1};
  const auto parts = saved.parts();
  return {.reference = saved.text,
          .reference_parts = {parts.begin(), parts.end()},
          .escapes_by_backslash = verb != Verb::post && dialect.shape_of(verb).escapes_by_backslash};
}

std::optional<std::string> why_unplaceable(const Resource& resource, const Reference& reference,
                                           const std::string& query) {
  if (resource.dialect.create_method == "PUT" && resource.policy.has_lookup && !query.empty() &&
      protocol::may_have_other_tenant({.envelope = std::make_shared<const Envelope>(Envelope{query})},
                                      resource.policy)) {
    return "the query may select a tenant that the lookup does not see, where a PUT might overwrite an "
           "order: --harmless-query must name each of its parameters";
  }
  const auto flaw = flaw_in_urls(resource, reference);
  if (const auto reason = flaw ? flaw : flaw_in_lookup(resource.dialect, reference))
    return "the reference " + *reason;
  return std::nullopt;
}

}  // namespace order_proxy
