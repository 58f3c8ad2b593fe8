#include <fmt/format.h>
#include <libpq-fe.h>

#include <algorithm>
#include <map>

#include "db/drivers/postgresql.hpp"

namespace order_proxy::sql {

bool is_postgresql_url(std::string_view text) {
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

// libpq quotes what it cannot use. After a stray '@' or '/' it takes part of a password for the host, the
// port or the database, so such a URL never gets as far as connecting.
std::string postgresql_name(const std::string& url) {
  const std::size_t at = url.rfind('@');
  const bool is_ambiguous = at != std::string::npos && url.find_first_of("@/", url.find("://") + 3) != at;
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!options || is_ambiguous) {
    throw std::runtime_error(
        "the ledger's URL is malformed. Expected postgresql://USER@HOST:PORT/DATABASE?NAME=VALUE with "
        "libpq's parameters, and any '@', '/', '%' or '&' within a value percent-encoded");
  }

  std::map<std::string_view, std::string> parts;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parts[option->keyword] = option->val;
  }
  if (parts["port"].find_first_not_of("0123456789,") != std::string::npos) {
    throw std::runtime_error("the port in the ledger's URL is not a number");
  }
  return fmt::format("postgresql://{}{}{}{}{}/{}", parts["user"], parts["user"].empty() ? "" : "@",
                     parts["host"], parts["port"].empty() ? "" : ":", parts["port"], parts["dbname"]);
}

}  // namespace order_proxy::sql
