#include "commands/init/draft.hpp"

#include <fmt/format.h>

#include "config/declarations.hpp"
#include "util/crypto/secret.hpp"
#include "util/json/writer.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {
namespace {

std::string comment(std::string_view text) {
  constexpr std::size_t kWidth = 100;
  const std::string safe = printable(text);
  std::string lines;
  std::string line = "#";
  for (std::string_view rest = safe; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (line.size() + 1 + word.size() > kWidth) lines += std::exchange(line, "#") + "\n";
    line.append(" ").append(word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return lines + line + "\n";
}

// Every JSON string is a TOML string too.
std::string toml_value(const Declaration& declaration, const std::vector<std::string>& values) {
  if (declaration.value.shape.empty()) return values[0] == "true" || values[0] == "1" ? "true" : "false";
  if (declaration.value.shape == "N") return values[0];
  return values.size() == 1 ? json_string(values[0]) : json_array(values, json_string);
}

std::string toml_of(const AnswerRule& rule) {
  std::vector<std::string> parts;
  if (rule.statuses.size() == 1) parts.push_back(fmt::format("status = {}", rule.statuses[0]));
  if (rule.statuses.size() > 1) parts.push_back(fmt::format("status = [{}]", fmt::join(rule.statuses, ", ")));
  if (!rule.contains.empty()) parts.push_back("contains = " + json_string(rule.contains));
  std::vector<std::string> members;
  members.reserve(rule.body.size());
  for (const auto& [pointer, json] : rule.body) members.push_back(json_string(pointer.text) + " = " + json);
  if (!members.empty()) parts.push_back(fmt::format("body = {{ {} }}", fmt::join(members, ", ")));
  return fmt::format("{{ {}, means = \"{}\" }}", fmt::join(parts, ", "), name_of(rule.means));
}

std::string toml_table(std::string_view name, std::string entries, const std::vector<AnswerRule>& rules) {
  if (!rules.empty()) {
    entries += "# What answers mean where their status does not say it. The first match wins.\nanswers = [\n";
    for (const AnswerRule& rule : rules) entries += "  " + toml_of(rule) + ",\n";
    entries += "]\n";
  }
  return entries.empty() ? "" : fmt::format("\n[{}]\n{}", name, entries);
}

std::string toml_tables(const Dialect& dialect) {
  const auto entry = [](std::string_view name, const std::string& value) {
    return value.empty() ? "" : fmt::format("{} = {}\n", name, json_string(value));
  };
  std::string deleting = entry("method", dialect.removal.method == "DELETE" ? "" : dialect.removal.method) +
                         entry("body", dialect.removal.body.source());
  for (const auto& [name, value] : dialect.removal.headers)
    deleting += entry("headers." + json_string(name), value.source());
  const std::string next = dialect.lookup_next       ? dialect.lookup_next->text
                           : dialect.lookup_is_paged ? ""
                                                     : "none";
  const std::string tables =
      toml_table("create", entry("key-header", dialect.key_header), dialect.create_answers) +
      toml_table("lookup", entry("next", next), dialect.lookup_answers) +
      toml_table("delete", deleting, dialect.delete_answers);
  return tables.empty() ? "" : "\n# Further settings go above this line." + tables;
}

std::string open_questions(const Resource& resource, const Findings& findings) {
  std::string text;
  if (!resource.written.contains("settle")) {
    text += "\n" +
            comment(
                "How long can a call take to have its effect at the legacy, at the very worst? An order "
                "whose answer "
                "was lost waits that long. Too long only delays such orders; too short can lose one.") +
            "# settle = \"5m\"\n";
  }
  if (resource.policy.has_lookup && !resource.policy.atomic_create && findings.orders_after_race == 1U) {
    text += "\n" +
            comment(fmt::format("{} simultaneous duplicates left one order, but no probe can prove the rest. "
                                "Does the legacy save "
                                "each order whole or not at all, never two under one reference, and does the "
                                "lookup always read what is "
                                "committed now, with no cache or replica in between? Only if all three are "
                                "certain, turn this on: lost "
                                "answers are then recovered at once.",
                                kRacers)) +
            "# atomic-create = true\n";
  }
  return text;
}

}  // namespace

bool Draft::is_given(std::string_view name) const {
  return sources_.written.contains(name) && !comments_.contains(name);
}

Draft& Draft::set(const std::string& name, std::string value, std::string why) {
  if (is_given(name)) return *this;
  sources_.written[name] = {std::move(value)};
  comments_[name] = std::move(why);
  return *this;
}

Config Draft::config() const {
  Sources sources = sources_;
  if (!sources.written.contains("lookup-url") && !sources.written.contains("no-lookup")) {
    sources.written["no-lookup"] = {"true"};
    sources.written.erase("atomic-create");
    sources.written.erase("no-delete");
  }
  return parse_config(sources);
}

std::string Draft::toml(const Findings& findings, const std::vector<std::string>& warnings) const {
  std::string text =
      comment("Written by `order-proxy init`. After any change, try it with `order-proxy check`.");
  for (const std::string& warning : warnings) text += "#\n" + comment("Warning: " + warning);
  for (const Declaration& declaration : declarations()) {
    const auto values = sources_.written.find(declaration.name);
    if (values == sources_.written.end() || std::ranges::any_of(values->second, holds_password)) continue;
    const auto why = comments_.find(declaration.name);
    text += "\n" + comment(why != comments_.end() && !why->second.empty() ? why->second : declaration.help);
    text += fmt::format("{} = {}\n", declaration.name, toml_value(declaration, values->second));
  }
  return text + open_questions(config().only_resource(), findings) + toml_tables(sources_.dialect);
}

}  // namespace order_proxy::probing
