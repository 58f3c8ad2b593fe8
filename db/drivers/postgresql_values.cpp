#include "db/drivers/postgresql_values.hpp"

#include <endian.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <memory>

#include "order_proxy/values.hpp"

namespace order_proxy::sql {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

constexpr Oid kInferred = 0;
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kText = 25;
constexpr int kBinary = 1;

constexpr std::uint32_t kFirstEscape = 0x10FF00;

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte > 0 && byte < 0x80; });
}

std::string escaped(std::string_view text) {
  std::string stored;
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    // What cannot be decoded comes out above every character.
    std::uint32_t code = Utf8::decode(next, text.end());
    if (code == 0 || code >= kFirstEscape) {
      code = kFirstEscape + static_cast<unsigned char>(*start);
      next = start + 1;
    }
    Utf8::encode(code, std::back_inserter(stored));
  }
  return stored;
}

std::string unescaped(std::string_view stored) {
  std::string text;
  for (auto next = stored.begin(); next != stored.end();) {
    const auto start = next;
    const std::uint32_t code = Utf8::decode(next, stored.end());
    if (code >= kFirstEscape) {
      text += static_cast<char>(code - kFirstEscape);
    } else {
      text.append(start, next);
    }
  }
  return text;
}

std::string from_bytea(const char* text) {
  std::size_t size = 0;
  const std::unique_ptr<unsigned char, decltype(&PQfreemem)> bytes(
      PQunescapeBytea(reinterpret_cast<const unsigned char*>(text), &size), PQfreemem);
  if (!bytes) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(bytes.get()), size};
}

}  // namespace

Parameters::Parameters(std::span<const Value> given) : formats(given.size(), kBinary) {
  // To libpq a null pointer is NULL, and an empty view may hold one.
  const auto borrow = [this](Oid type, std::string_view bytes) {
    add(type, bytes.empty() ? "" : bytes.data(), bytes.size());
  };
  const Match take{
      [&](std::nullptr_t) { add(kInferred, nullptr, 0); },
      [&](std::int64_t number) {
        const std::uint64_t ordered = htobe64(number);
        add_own(kBigint, {reinterpret_cast<const char*>(&ordered), sizeof ordered});
      },
      [&](std::string_view text) { is_plain(text) ? borrow(kText, text) : add_own(kText, escaped(text)); },
      [&](Blob blob) { borrow(kBytea, blob.bytes); },
  };
  for (const Value& value : given) std::visit(take, value);
}

void Parameters::add(Oid type, const char* value, std::size_t length) {
  types.push_back(type);
  values.push_back(value);
  lengths.push_back(static_cast<int>(length));
}

void Parameters::add_own(Oid type, std::string value) {
  const std::string& kept = own_.emplace_back(std::move(value));
  add(type, kept.data(), kept.size());
}

bool PostgresqlRow::is_null(int column) const {
  return PQgetisnull(result_, row_, column) != 0;
}

std::int64_t PostgresqlRow::integer(int column) const {
  const std::string_view text = sent(column);
  // A comparison gives 1 in SQLite.
  std::int64_t number = text == "t" ? 1 : 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string_view PostgresqlRow::bytes(int column) const {
  const std::string_view text = sent(column);
  if (PQftype(result_, column) == kBytea) {
    return decoded_.emplace_back(from_bytea(PQgetvalue(result_, row_, column)));
  }
  return is_plain(text) ? text : decoded_.emplace_back(unescaped(text));
}

int PostgresqlRow::position_of(const char* name) const {
  const int position = PQfnumber(result_, name);
  if (position < 0) throw Error(Error::Kind::failed, std::string("the statement has no column ") + name);
  return position;
}

std::string_view PostgresqlRow::sent(int column) const {
  return {PQgetvalue(result_, row_, column), static_cast<std::size_t>(PQgetlength(result_, row_, column))};
}

}  // namespace order_proxy::sql
