#include "commands/init/draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "config/declarations.hpp"
#include "config/dialect_tables.hpp"
#include "config/sources.hpp"
#include "util/crypto/secret.hpp"
#include "util/json/writer.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {
namespace {

bool is_list_entry(std::string_view name) {
  return name.ends_with(".answers") || name.ends_with(".skip");
}

std::string comment(std::string_view text, const std::string& start = "#") {
  constexpr std::size_t kWidth = 100;
  const std::string safe = printable(text);
  std::string lines;
  std::string line = start;
  for (std::string_view rest = safe; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (line.size() + 1 + word.size() > kWidth) lines += std::exchange(line, start) + "\n";
    line.append(" ").append(word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return text.empty() ? "" : lines + line + "\n";
}

/// The value on one line. Every JSON string is a TOML string too.
std::string inline_toml(const toml::node& node) {
  if (const auto* text = node.as_string()) return json_string(text->get());
  std::vector<std::string> parts;
  if (const auto* array = node.as_array()) {
    for (const toml::node& element : *array) parts.push_back(inline_toml(element));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (const auto* table = node.as_table()) {
    std::map<toml::source_position, std::string> as_written;
    for (const auto& [key, value] : *table) {
      const bool is_bare = key.str().find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
      as_written[value.source().begin] =
          fmt::format("{} = {}", is_bare && !key.empty() ? std::string(key.str()) : json_string(key.str()),
                      inline_toml(value));
    }
    for (const auto& member : as_written) parts.push_back(member.second);
    return parts.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(parts, ", "));
  }
  std::ostringstream scalar;
  scalar << toml::toml_formatter(node);
  return scalar.str();
}

std::string toml_value(const Declaration& declaration, const std::vector<std::string>& values) {
  if (declaration.value.shape.empty()) return values[0] == "true" || values[0] == "1" ? "true" : "false";
  if (declaration.value.shape == "N") return values[0];
  return values.size() == 1 ? json_string(values[0]) : json_array(values, json_string);
}

std::string toml_of_only(const std::vector<PointedValue>& only) {
  std::vector<std::string> members;
  members.reserve(only.size());
  for (const auto& [pointer, json] : only) members.push_back(json_string(pointer.text) + " = " + json);
  return fmt::format("{{ {} }}", fmt::join(members, ", "));
}

}  // namespace

std::string Setting::instruction() const {
  const std::size_t dot = name.find('.');
  if (dot == std::string::npos)
    return fmt::format("Set --{}{}.", name,
                       values[0] == "true" ? "" : fmt::format(" {}", fmt::join(values, " ")));
  const std::string table = name.substr(0, dot);
  const std::string entry = name.substr(dot + 1);
  return is_list_entry(name) ? fmt::format("Add {} to {} in [{}].", values[0], entry, table)
                             : fmt::format("Set {} = {} in [{}].", entry, values[0], table);
}

Draft::Draft(const Written& flags, const std::optional<std::string>& resource, bool may_be_new)
    : sources_(read_sources(flags)), is_named_(resource || !sources_.resources.empty()) {
  if (may_be_new && resource &&
      std::ranges::count(sources_.resources, ResourceName{*resource}, &Sources::name) == 0) {
    sources_.resources.clear();
    sources_.name = parse_resource_name(*resource);
  }
  sources_ = select_resource(sources_, resource);

  const auto path = sources_.written.find("config");
  if (path == sources_.written.end()) return;
  const toml::table file = toml::parse(read_text_file(path->second.front()));
  for (const toml::table* level : {&file, file["resource"][sources_.name.text].as_table()}) {
    for (const std::string_view table : kDialectTables) {
      if (level == nullptr || !level->contains(table)) continue;
      for (const auto& [key, value] : *(*level)[table].as_table()) {
        std::vector<Element>& entry = entries_[fmt::format("{}.{}", table, name_in(key))] = {};
        if (const toml::array* list = value.as_array()) {
          for (const toml::node& element : *list) entry.push_back({inline_toml(element)});
        } else {
          entry.push_back({inline_toml(value)});
        }
      }
    }
  }
}

bool Draft::is_given(std::string_view name) const {
  if (const auto entry = entries_.find(name); entry != entries_.end())
    return !is_list_entry(name) && entry->second[0].why.empty();
  return sources_.written.contains(name) && !comments_.contains(name);
}

Draft& Draft::set(const Setting& setting) {
  if (is_given(setting.name)) return *this;
  if (setting.name.find('.') == std::string::npos) {
    sources_.written[setting.name] = setting.values;
    comments_[setting.name] = setting.why;
    return *this;
  }
  std::vector<Element>& entry = entries_[setting.name];
  if (!is_list_entry(setting.name)) entry.clear();
  if (std::ranges::count(entry, setting.values[0], &Element::toml) > 0) return *this;
  const auto first_found = std::ranges::find_if(entry, [](const Element& one) { return !one.why.empty(); });
  entry.insert(first_found, {setting.values[0], setting.why});
  return *this;
}

Config Draft::config() const {
  Sources sources = sources_;
  sources.dialect = read_dialect_tables(toml::parse(tables_toml("")));
  Written& written = sources.written;
  // Only a GET is safe to send to a guess.
  if (!written.contains("lookup-url") && !written.contains("no-lookup") && written.contains("legacy-url") &&
      sources.dialect.lookup.method == "GET")
    written["lookup-url"] = {
        Url::parse(written["legacy-url"].back()).with_query("reference={reference}").text()};
  return parse_config(sources);
}

std::string Draft::flags_toml(bool is_of_resource) const {
  std::string text;
  for (const Declaration& declaration : declarations()) {
    const auto values = sources_.written.find(declaration.name);
    const bool is_in_table = is_named_ && declaration.is_of_resource();
    if (values == sources_.written.end() || is_in_table != is_of_resource ||
        std::ranges::any_of(values->second, holds_password))
      continue;
    const auto why = comments_.find(declaration.name);
    text += fmt::format("\n{}{} = {}\n", comment(why != comments_.end() ? why->second : declaration.help),
                        declaration.name,
                        declaration.name == "only" ? toml_of_only(resource().shape.only)
                                                   : toml_value(declaration, values->second));
  }
  return text;
}

std::string Draft::tables_toml(std::string_view prefix) const {
  std::string text;
  for (const std::string_view table : kDialectTables) {
    std::string lines;
    for (const auto& [name, entry] : entries_) {
      if (!name.starts_with(table)) continue;
      const std::string key = name.substr(table.size() + 1);
      if (!is_list_entry(name)) {
        lines += fmt::format("{}{} = {}\n", comment(entry[0].why), key, entry[0].toml);
        continue;
      }
      lines += key + " = [\n";
      for (const auto& [element, why] : entry)
        lines += fmt::format("{}  {},\n", comment(why, "  #"), element);
      lines += "]\n";
    }
    if (!lines.empty()) text += fmt::format("\n[{}{}]\n{}", prefix, table, lines);
  }
  return text;
}

std::string Draft::toml(const std::vector<std::string>& warnings,
                        const std::vector<Setting>& questions) const {
  std::string text =
      comment("Written by `order-proxy init`. After any change, try it with `order-proxy check`.");
  for (const std::string& warning : warnings) text += "#\n" + comment("Warning: " + warning);
  text += flags_toml(false);
  const std::string table = "resource." + sources_.name.text;
  if (is_named_) text += fmt::format("\n[{}]{}", table, flags_toml(true));
  for (const Setting& question : questions)
    text += fmt::format("\n{}# {} = {}\n", comment(question.why), question.name, question.values[0]);
  const std::string tables = tables_toml(is_named_ ? table + "." : "");
  return tables.empty() ? text : text + "\n# Further settings go above this line." + tables;
}

}  // namespace order_proxy::probing
