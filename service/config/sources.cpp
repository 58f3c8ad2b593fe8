#include "config/sources.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>

#include "config/declarations.hpp"
#include "config/dialect_tables.hpp"
#include "config/require.hpp"
#include "util/crypto/secret.hpp"
#include "util/crypto/signing_secret.hpp"
#include "util/http/url.hpp"
#include "util/json/writer.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

constexpr std::string_view kPrefix = "ORDER_PROXY_";

/// Secrets have no flag and no entry, and are read where they are needed.
bool is_secret(std::string_view variable) {
  if (variable.ends_with("_FILE")) variable.remove_suffix(5);
  return variable == "ORDER_PROXY_SEAL_KEY" || variable == "ORDER_PROXY_NEW_SEAL_KEY" ||
         variable == "ORDER_PROXY_ADMIN_TOKEN";
}

/// Kubernetes describes a Service called order-proxy, or order-proxy-anything, in such variables.
bool is_service_link(std::string_view variable) {
  return variable.ends_with("_SERVICE_HOST") || variable.ends_with("_PORT") ||
         variable.find("_PORT_") != std::string_view::npos;
}

std::string scalar_text(const toml::node& node, std::string_view name) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw std::runtime_error(fmt::format("{} must be a string, a whole number, true or false", name));
}

/// No message quotes a value: a URL may hold a credential, and a secret may stand where its name should.
Endpoint read_endpoint(const toml::node& table) {
  std::map<std::string, std::string> entries;
  require(table.is_table(), "must be a table, with url and secret-env");
  for (const auto& [key, node] : *table.as_table()) {
    const std::string name = name_in(key);
    require(name == "url" || name == "secret-env" || name == "secret-file",
            fmt::format("has '{}', but takes url, secret-env and secret-file", key.str()));
    entries[name] = scalar_text(node, name);
  }
  if (const auto flaw = flaw_of_url(entries["url"])) throw std::runtime_error("needs a url, which " + *flaw);
  const bool is_in_file = entries.contains("secret-file");
  require(is_in_file != entries.contains("secret-env"), "needs either secret-env or secret-file");

  const std::string& source = entries[is_in_file ? "secret-file" : "secret-env"];
  require(!source.starts_with(kSigningSecretPrefix),
          "holds a secret where the name of its variable or file belongs");
  require(is_in_file || !read_variable(source).empty(),
          fmt::format("finds no secret in {}: this process was started without it", source));
  auto keys = parse_signing_secrets(is_in_file ? read_text_file(source) : read_variable(source));
  require(keys.has_value(),
          fmt::format("finds no secret in {}: it must be whsec_ and 24 to 64 bytes in base64, such as "
                      "`echo whsec_$(openssl rand -base64 32)` makes",
                      source));
  return {Secret(entries["url"]), std::move(*keys)};
}

std::map<ConsumerId, Endpoint> read_webhooks(const toml::node* tables) {
  std::map<ConsumerId, Endpoint> webhooks;
  if (tables == nullptr) return webhooks;
  require(tables->is_table(), "webhooks must be tables such as [webhooks.acme]");
  for (const auto& [consumer, table] : *tables->as_table()) {
    naming(fmt::format("[webhooks.{}]", consumer.str()),
           [&] { webhooks[{std::string(consumer.str())}] = read_endpoint(table); });
  }
  return webhooks;
}

/// Each entry of the table `only`, as its flag would be written.
std::vector<std::string> read_only(const toml::table& table) {
  std::vector<std::string> values;
  for (const auto& [pointer, value] : table) {
    require(pointer.str().find('=') == std::string_view::npos, "a pointer in only cannot hold '='");
    const std::string text = scalar_text(value, "a value in only");
    values.push_back(fmt::format("{}={}", pointer.str(), value.is_string() ? json_string(text) : text));
  }
  return values;
}

Written read_entries(const toml::table& table) {
  Written written;
  for (const auto& [key, node] : table) {
    const std::string name = name_in(key);
    if (name == "webhooks" || name == "resource" || std::ranges::count(kDialectTables, name) > 0) continue;
    const Declaration* declaration = find_declaration(name);
    require(declaration != nullptr, fmt::format("unknown setting '{}'", key.str()));
    require(!written.contains(name), name + " is there twice");

    std::vector<std::string>& values = written[name];
    if (node.is_array() && declaration->value.repeats) {
      for (const toml::node& element : *node.as_array()) values.push_back(scalar_text(element, name));
    } else if (node.is_table() && name == "only") {
      values = read_only(*node.as_table());
    } else {
      values.push_back(scalar_text(node, name));
    }
  }
  return written;
}

void check_level(const toml::table& table) {
  for (const auto& [key, node] : table) {
    const std::string name = name_in(key);
    const Declaration* declaration = find_declaration(name);
    const bool is_shared =
        declaration != nullptr ? !declaration->is_of_resource() : name == "webhooks" || name == "resource";
    require(!is_shared, name + " is the same for all resources, so it belongs above the first table");
  }
}

/// A lookup or a DELETE that is left over from another resource's legacy would hit that resource's orders.
void check_urls_go_together(const Written& own, const Written& defaults) {
  const auto url = defaults.find("legacy-url");
  if (!own.contains("legacy-url") || url == defaults.end() || url->second == own.at("legacy-url")) return;
  for (const std::string name : {"lookup-url", "delete-url"}) {
    require(own.contains(name) || !defaults.contains(name),
            fmt::format("has a legacy-url of its own, so it needs its own {0} too: the default {0} is for "
                        "another legacy-url",
                        name));
  }
}

bool inherits_credential(const toml::table& table, const Sources& defaults) {
  return (!defaults.dialect.credential.command.empty() && !table.contains("credential")) ||
         (defaults.written.contains("compensation-headers-file") &&
          !read_entries(table).contains("compensation-headers-file"));
}

/// Adds the scheme, host and port of the `legacy-url`. A URL that is missing or malformed is refused later.
void add_origin(const Sources& sources, std::set<std::string>& origins) {
  const auto url = sources.written.find("legacy-url");
  if (url == sources.written.end()) return;
  const std::string& text = url->second.back();
  origins.insert(ascii_lowered(text.substr(0, text.find_first_of("/?", text.find("//") + 2))));
}

Sources read_resource(std::string_view name, const toml::node& node, Sources sources) {
  sources.name = parse_resource_name(name);
  require(node.is_table(), "must be a table");
  const toml::table& table = *node.as_table();
  check_level(table);
  Written own = read_entries(table);
  // These two are one choice, so either replaces both defaults.
  if (own.contains("lookup-url")) sources.written.erase("no-lookup");
  if (own.contains("no-lookup") && own.at("no-lookup").back() == "true") sources.written.erase("lookup-url");
  check_urls_go_together(own, sources.written);
  own.merge(sources.written);
  sources.written = std::move(own);
  sources.dialect = read_dialect_tables(table, sources.dialect);
  return sources;
}

std::vector<Sources> read_resources(const toml::table& file, const Sources& defaults) {
  std::vector<Sources> resources;
  const toml::node* tables = file.get("resource");
  if (tables == nullptr) return resources;
  require(tables->is_table() && !tables->as_table()->empty(),
          "resource must be tables such as [resource.order]");
  std::set<std::string> origins_of_credential;
  add_origin(defaults, origins_of_credential);
  for (const auto& [name, table] : *tables->as_table()) {
    naming(fmt::format("[resource.{}]", printable(name.str())), [&] {
      resources.push_back(read_resource(name.str(), table, defaults));
      if (inherits_credential(*table.as_table(), defaults))
        add_origin(resources.back(), origins_of_credential);
      require(origins_of_credential.size() <= 1,
              "would send the default [credential] or compensation-headers-file to a second host. Move that "
              "into the table of each resource that it is meant for");
    });
  }
  return resources;
}

/// Parses the file for `read`, and puts its name before whatever goes wrong.
auto reading(const std::string& path, auto read) {
  const std::string text = read_text_file(path);
  try {
    return read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw std::runtime_error(
        fmt::format("{}, line {}: {}", path, error.source().begin.line, error.description()));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
  }
}

Written read_environment() {
  std::map<std::string, std::string_view, std::less<>> names{{variable_of("config"), "config"}};
  for (const Declaration& declaration : declarations())
    names[variable_of(declaration.name)] = declaration.name;

  Written written;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view line(*entry);
    const std::string_view variable = line.substr(0, line.find('='));
    if (!variable.starts_with(kPrefix) || is_secret(variable) || is_service_link(variable)) continue;
    const std::string value = read_variable(std::string(variable));
    // Known by its value, since the variable outlives its table when a reload takes that away.
    if (value.starts_with(kSigningSecretPrefix)) continue;
    const auto name = names.find(variable);
    require(name != names.end(), fmt::format("unknown setting {} in the environment", variable));
    // Templates for containers leave a variable empty to mean "not set".
    if (!value.empty()) written[std::string(name->second)] = {value};
  }
  return written;
}

}  // namespace

std::string variable_of(std::string_view name) {
  std::string variable(kPrefix);
  for (const unsigned char c : name) variable += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return variable;
}

std::string read_variable(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  return value == nullptr ? "" : std::string(trimmed(value, " \t\r\n"));
}

Sources read_sources(const Written& flags) {
  for (const auto& [name, values] : flags) {
    require(std::ranges::none_of(values, holds_password),
            fmt::format("--{} holds a password, which every user of this machine could read: set {} instead",
                        name, variable_of(name)));
  }
  Sources sources{flags};
  sources.written.merge(read_environment());
  if (const auto path = sources.written.find("config"); path != sources.written.end()) {
    reading(path->second.front(), [&](const toml::table& table) {
      sources.written.merge(read_entries(table));
      sources.webhooks = read_webhooks(table.get("webhooks"));
      sources.dialect = read_dialect_tables(table);
      sources.resources = read_resources(table, sources);
    });
  }
  return sources;
}

std::vector<std::string> find_setting(std::string_view name, const std::optional<std::string>& config) {
  if (const std::string value = read_variable(variable_of(name)); !value.empty()) return {value};
  const std::string path = config.value_or(read_variable(variable_of("config")));
  const Written written = path.empty() ? Written{} : reading(path, read_entries);
  if (const auto entry = written.find(name); entry != written.end()) return entry->second;
  return {find_declaration(name)->value.fallback};
}

std::vector<ResourceName> find_resources(const std::optional<std::string>& config) {
  std::vector<ResourceName> names;
  if (const std::string path = config.value_or(read_variable(variable_of("config"))); !path.empty()) {
    reading(path, [&](const toml::table& file) {
      for (const Sources& resource : read_resources(file, {})) names.push_back(resource.name);
    });
  }
  if (names.empty() && !find_setting("legacy-url", config).front().empty()) names.push_back(kDefaultResource);
  return names;
}

ResourceName parse_resource_name(std::string_view name) {
  constexpr std::size_t kLongest = 40;
  // `service` is taken by the path /v2/service/order.
  if (name.empty() || name.size() > kLongest || name.front() < 'a' || name == "service" ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string_view::npos) {
    throw std::runtime_error(
        "a resource's name must be a small letter and then up to 39 small letters, digits, '-' or '_', and "
        "not 'service'");
  }
  return {std::string(name)};
}

}  // namespace order_proxy
