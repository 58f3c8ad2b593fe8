#include "commands/submit/result.hpp"

#include "commands/submit/members.hpp"
#include "util/json/writer.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::submit {

std::string Result::place() const {
  return file.empty() ? "line " + std::to_string(line) : printable(file);
}

std::string to_line(const Result& result) {
  std::string line =
      json_object({{"order", result.order},
                   {"line", result.line},
                   {"outcome", name_of(result.outcome)},
                   {"status", result.status == 0 ? Field::Value{nullptr} : Field::Value{result.status}},
                   {"answer", RawJson{result.answer.empty() ? "null" : std::string_view(result.answer)}},
                   {"detail", null_if_empty(result.detail)},
                   {"reference", null_if_empty(result.reference)},
                   {"batch", null_if_empty(result.batch)},
                   {"key", null_if_empty(result.key)},
                   {"file", null_if_empty(result.file)}});
  // In JSON a line break can only be white space.
  std::erase_if(line, [](char byte) { return byte == '\n' || byte == '\r'; });
  return line + '\n';
}

std::optional<Result> parse_result(std::string_view line) {
  const Members members(without_byte_order_mark(line));
  const auto outcome = named<Ending>(members.text("outcome"));
  constexpr std::int64_t kMostOrders = 1'000'000'000;
  if (!outcome || members.count("order") < 1 || members.count("order") > kMostOrders) return std::nullopt;
  return Result{.order = members.count("order"),
                .line = members.count("line"),
                .file = members.text("file"),
                .outcome = *outcome,
                .status = static_cast<int>(members.count("status")),
                .answer = std::string(members.raw("answer")),
                .detail = members.text("detail"),
                .reference = members.text("reference"),
                .batch = members.text("batch"),
                .key = members.text("key")};
}

}  // namespace order_proxy::submit
