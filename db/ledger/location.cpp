#include "db/ledger/location.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "db/ledger/sealing.hpp"
#include "util/crypto/secret.hpp"
#include "util/text/file.hpp"

namespace order_proxy::db {
namespace {

namespace fs = std::filesystem;

/// Taken for a path, another way to name a server would start an empty ledger under that name.
void refuse_other_servers(const std::string& where) {
  for (const std::string_view sign : {"://", "host=", "dbname=", "password="}) {
    if (where.find(sign) == std::string::npos) continue;
    throw std::runtime_error("--ledger must be the path of a SQLite file, or start with postgresql://");
  }
  if (where.starts_with("file:") || where == ":memory:")
    throw std::runtime_error(
        "--ledger takes the plain path of a SQLite file, without 'file:', and not ':memory:'");
}

}  // namespace

bool Location::is_file() const {
  return !sql::is_postgresql_url(where);
}

std::string Location::name() const {
  return is_file() ? where : sql::postgresql_name(where);
}

std::string Location::next_key_file() const {
  return fs::weakly_canonical(key_file()).string() + ".next";
}

std::string Location::restored_file() const {
  return fs::weakly_canonical(where).string() + ".restored";
}

Location locate(std::string where, sql::PostgresqlOptions server) {
  Location location{.where = std::move(where), .server = server};
  if (location.is_file()) refuse_other_servers(location.where);
  if (const auto key = secret_from_environment("ORDER_PROXY_SEAL_KEY"))
    location.seal_key = key_from(key->text.reveal(), key->source);
  return location;
}

Secret key_from(std::string_view hex, std::string_view source) {
  if (auto key = parse_key(hex)) return std::move(*key);
  throw std::runtime_error(
      fmt::format("{} must hold 64 hex digits; `openssl rand -hex 32` makes them", source));
}

std::optional<Secret> find_key(const Location& location) {
  if (location.seal_key || !location.is_file() || !fs::exists(location.key_file())) return location.seal_key;
  return key_from(read_text_file(location.key_file()), location.key_file());
}

}  // namespace order_proxy::db
