#pragma once

#include <toml++/toml.h>

#include "config/dialect.hpp"

namespace order_proxy {

/// A key of the settings file may be spelt with `_` for `-`.
std::string name_in(const toml::key& key);

inline constexpr auto kDialectTables =
    std::to_array<std::string_view>({"create", "lookup", "delete", "credential"});

/// Reads the tables [create], [lookup], [delete] and [credential] of a settings file, or of one resource in
/// it. Each entry replaces its default in `dialect`. Throws with the entry at fault.
Dialect read_dialect_tables(const toml::table& file, Dialect dialect = {});

}  // namespace order_proxy
