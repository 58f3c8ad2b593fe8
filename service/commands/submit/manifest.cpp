#include "commands/submit/manifest.hpp"

#include <fmt/format.h>

#include "commands/submit/verdict.hpp"
#include "util/crypto/digest.hpp"
#include "util/json/reader.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::submit {
namespace {

std::string digest_of(std::string_view bytes) {
  return to_hex(bytes_of(plain_digest(bytes)));
}

std::string cause_of(const BadPayload& flaw, std::string_view bytes) {
  if (!bytes.starts_with('{')) return "it is no JSON object; the input must be JSON Lines or a JSON array";
  return is_utf8(bytes) ? flaw.reason : "it is not UTF-8; save the input as UTF-8";
}

}  // namespace

Manifest::Manifest(Input& input, const ResultsFile& results, std::string batch, bool resends_dropped)
    : input_(input), results_(results), batch_(std::move(batch)), resends_dropped_(resends_dropped) {
  if (batch_.empty()) batch_ = results.batch();
  if (!results.batch().empty() && batch_ != results.batch()) {
    throw std::runtime_error(
        fmt::format("{} holds the results of the batch {}; name another file for --results", results.name(),
                    printable(results.batch())));
  }
  if (!input.is_file()) return;
  while (next()) continue;
  input.rewind();
  last_read_ = 0;
  has_ended_ = false;
}

std::optional<Item> Manifest::next() {
  auto entry = input_.next();
  if (!entry) {
    if (input_.has_ended() && !has_ended_) end();
    return std::nullopt;
  }
  Item item = read(std::move(*entry));
  auto earlier = results_.find(item.result.order);
  if (earlier && earlier->key != item.result.key && earlier->stands()) refuse_change(*earlier);
  last_read_ = item.result.order;
  if (!earlier || earlier->key != item.result.key || !item.body) return item;

  const Ending outcome = earlier->outcome;
  const bool is_over = outcome == Ending::placed || (outcome == Ending::dropped && !resends_dropped_) ||
                       (outcome == Ending::rejected && !is_worth_another_run(*earlier));
  // What the proxy has accepted is only asked about: to send it again would undo a cancellation.
  if (!is_over && !earlier->stands()) return item;
  if (!is_over) earlier->outcome = Ending::accepted;
  const bool is_news = earlier->outcome != outcome || earlier->line != item.result.line;
  earlier->line = item.result.line;
  return Item{.result = std::move(*earlier), .is_news = is_news, .is_earlier = is_over};
}

Item Manifest::read(Entry entry) {
  Result result{.order = entry.number, .line = entry.line, .detail = std::move(entry.flaw)};
  if (result.detail.empty()) {
    const auto form = canonical_form(entry.bytes);
    if (const auto* value = std::get_if<std::string>(&form)) {
      if (batch_.empty()) batch_ = "batch-" + digest_of(*value).substr(0, 12);
      result.batch = batch_;
      result.key = digest_of(batch_ + '\n' + *value);
      return {std::move(result), std::make_shared<const std::string>(std::move(entry.bytes))};
    }
    result.detail = cause_of(std::get<BadPayload>(form), entry.bytes);
  }
  result.outcome = Ending::invalid;
  return {.result = std::move(result), .is_news = true};
}

void Manifest::end() {
  for (std::int64_t order = last_read_ + 1; order <= results_.last_order(); ++order) {
    if (const auto earlier = results_.find(order); earlier && earlier->stands()) refuse_change(*earlier);
  }
  has_ended_ = true;
  total_ = last_read_;
}

void Manifest::refuse_change(const Result& earlier) const {
  throw std::runtime_error(fmt::format(
      "the input has changed: {} has order {} (line {}) as {}, and the input no longer has that order there. "
      "Name another file for --results; no order is placed twice",
      results_.name(), earlier.order, earlier.line,
      earlier.outcome == Ending::placed ? "placed" : "accepted"));
}

}  // namespace order_proxy::submit
