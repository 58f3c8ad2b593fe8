#include "db/ledger/resources.hpp"

#include "core/protocol/reference.hpp"
#include "db/ledger/rows.hpp"

namespace order_proxy::db {
namespace {

constexpr std::string_view kBeforePart = " --reference ";

}  // namespace

std::string reading_of(const OrderShape& shape) {
  std::string flags = fmt::format("--format {}", name_of(shape.format));
  for (const JsonPointer& part : shape.reference) flags.append(kBeforePart).append(part.text);
  return flags;
}

std::size_t Serving::joints() const {
  std::size_t parts = 0;
  for (auto at = reading.find(kBeforePart); at != std::string::npos; at = reading.find(kBeforePart, at + 1))
    ++parts;
  return std::max<std::size_t>(parts, 1) - 1;
}

std::vector<ResourceRow> read_resources(sql::Connection& connection) {
  std::vector<ResourceRow> rows;
  connection.query("SELECT * FROM resources ORDER BY name", {}, [&](const sql::Row& row) {
    const auto is_set = [&](const char* column) { return row[column].integer() != 0; };
    rows.push_back({.name = {row["name"].text()},
                    .is_served = is_set("is_served"),
                    .serving = {row["route"].text(), row["reading"].text(), is_set("has_lookup"),
                                read_enum<Scope>(row["scope"])},
                    .pause = row["pause"].is_null() ? std::nullopt : std::optional(row["pause"].text()),
                    .is_never_imported = is_set("never_imported"),
                    .awaits_import = is_set("awaits_import"),
                    .has_unchecked_restore = is_set("unchecked_restore")});
  });
  return rows;
}

ResourceRow read_resource(sql::Connection& connection, const ResourceName& name) {
  for (ResourceRow& row : read_resources(connection)) {
    if (row.name == name) return std::move(row);
  }
  return {.name = name};
}

std::vector<ResourceName> served_resources(sql::Connection& connection) {
  std::vector<ResourceName> names;
  for (const ResourceRow& row : read_resources(connection)) {
    if (row.is_served) names.push_back(row.name);
  }
  return names;
}

FenceName fence_meant(sql::Connection& connection, const FenceName& typed,
                      const std::optional<ResourceName>& resource) {
  if (typed.text.find('/') == std::string::npos) return typed;
  for (const ResourceRow& row : read_resources(connection)) {
    FenceName in_parts = protocol::fence_of({typed.text, row.serving.joints()});
    if (in_parts == typed || resource.value_or(row.name) != row.name) continue;
    const std::string name = protocol::fence_prefix(row.name) + in_parts.text;
    if (connection.number("SELECT 1 FROM fences WHERE name = $1", {name}) == 1) return in_parts;
  }
  return typed;
}

void lock_resources(sql::Connection& connection) {
  connection.query("UPDATE resources SET prefix = prefix WHERE name = $1", {kDefaultResource.text});
}

// A ledger that has forgotten orders may have forgotten a whole resource, which then only looks new.
void add_resource(sql::Connection& connection, const ResourceName& name) {
  const bool was_served = !served_resources(connection).empty();
  const bool has_forgotten = std::ranges::any_of(read_resources(connection), [&](const ResourceRow& row) {
    return row.is_served == was_served && row.awaits_import && !row.is_never_imported;
  });
  connection.query(
      "INSERT INTO resources (name, prefix, never_imported, awaits_import) VALUES ($1, $2, $3, $4) "
      "ON CONFLICT DO NOTHING",
      {name.text, protocol::fence_prefix(name), has_forgotten ? 0 : 1, has_forgotten ? 1 : 0});
}

void note_serving(sql::Connection& connection, const ResourceName& name,
                  const std::optional<Serving>& serving) {
  if (!serving) return connection.send("UPDATE resources SET is_served = 0 WHERE name = $1", {name.text});
  connection.send(
      "UPDATE resources SET is_served = 1, route = $2, reading = $3, has_lookup = $4, scope = $5 "
      "WHERE name = $1",
      {name.text, sql::Blob{serving->route}, serving->reading, serving->has_lookup ? 1 : 0,
       name_of(serving->scope)});
}

void hold_until_import(sql::Connection& connection, Loss loss) {
  lock_resources(connection);
  connection.send(fmt::format("UPDATE resources SET awaits_import = 1, never_imported = 0{}{}",
                              loss == Loss::since_backup ? ", unchecked_restore = 1" : "",
                              loss == Loss::latest_orders ? " WHERE has_lookup = 0" : ""));
}

void await_import(sql::Connection& connection, const ResourceName& name) {
  connection.send("UPDATE resources SET awaits_import = 1 WHERE name = $1", {name.text});
}

void note_import(sql::Connection& connection, const ResourceName& name) {
  connection.send(
      "UPDATE resources SET never_imported = 0, awaits_import = 0, unchecked_restore = 0 WHERE name = $1",
      {name.text});
}

std::int64_t count_unfinished_orders(sql::Connection& connection, const ResourceName& name) {
  return connection.number(
      fmt::format("SELECT count(*) FROM (SELECT id FROM orders WHERE active = 1 AND resource = $1 UNION "
                  "SELECT id FROM orders o WHERE state IN {} AND {} AND resource = $1) n",
                  states_in(Phase::waiting), kInIndexOfStates),
      {name.text});
}

bool has_misread_imports(sql::Connection& connection, const ResourceName& name, std::size_t joints) {
  std::string enough_parts = "%";
  for (std::size_t n = 0; n < joints; ++n) enough_parts += "/%";
  return connection.number(
             "SELECT 1 FROM orders WHERE resource = $1 AND consumer = '' AND "
             "(reference NOT LIKE $2 OR reference LIKE '% /%' OR reference LIKE '%/ %') LIMIT 1",
             {name.text, enough_parts}) == 1;
}

bool has_live_orders(sql::Connection& connection, const ResourceName& name) {
  return connection.number(fmt::format("SELECT 1 FROM orders WHERE resource = $1 AND consumer <> '' "
                                       "AND (state = 'confirmed' OR state NOT IN {}) LIMIT 1",
                                       kSettledStates),
                           {name.text}) == 1;
}

}  // namespace order_proxy::db
