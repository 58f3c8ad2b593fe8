// What an operator types, and what the ledger stores in blobs.

#include "db/drivers/sql.hpp"
#include "db/ledger/codec.hpp"
#include "fuzz.hpp"
#include "util/http/headers.hpp"
#include "util/http/url.hpp"
#include "util/json/reader.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy::fuzz {
namespace {

void read_as_quantity(std::string_view text) {
  if (const auto duration = parse_duration(text)) {
    expect(*duration >= Duration::zero(), "no duration is negative");
    expect(parse_duration(format_duration(*duration)) == duration, "a duration reads back");
  }
  expect(parse_size(text).value_or(0) >= 0 && parse_count(text).value_or(0) >= 0, "no amount is negative");
}

void read_as_header_file(std::string_view text) {
  try {
    for (const Header& header : parse_header_lines(text)) {
      expect(is_header_name(header.name) && header.value.find_first_of("\r\n") == std::string::npos,
             "a line is one header");
    }
  } catch (const std::runtime_error& error) {
    expect(std::string_view(error.what()).starts_with("line "), "an error names its line");
  }
}

void read_as_record(std::string_view bytes, void (*decode)(std::string_view, Order&),
                    std::string (*encode)(const Order&)) {
  Order first;
  try {
    decode(bytes, first);
  } catch (const sql::Error& error) {
    return expect(error.kind == sql::Error::Kind::corrupt, "a bad record counts as damage");
  }
  Order second;
  decode(encode(first), second);
  expect(encode(second) == encode(first) && second.progress == first.progress, "a record reads back");
}

}  // namespace

void run(std::string_view input) {
  const std::string text(input);
  read_as_quantity(input);
  expect(percent_decoded(percent_encoded(text)) == text, "percent-encoding reads back");
  read_as_header_file(input);
  JsonPointer::parse(text);
  expect(printable(input).find('\x1b') == std::string::npos, "no escape reaches a terminal");
  read_as_record(input, db::decode_progress, db::encode_progress);
  read_as_record(input, db::decode_request, db::encode_request);
  read_as_record(input, db::decode_answer, db::encode_answer);
}

}  // namespace order_proxy::fuzz
