#include "commands/submit/manifest.hpp"

#include <fmt/format.h>

#include "commands/submit/verdict.hpp"
#include "util/crypto/digest.hpp"
#include "util/document/form.hpp"
#include "util/document/xml.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::submit {
namespace {

std::string digest_of(std::string_view bytes) {
  return to_hex(bytes_of(plain_digest(bytes)));
}

std::variant<std::string, BadPayload> canonical_form_of(const Entry& entry, std::string_view charset) {
  if (entry.format == BodyFormat::form) return FormNode(entry.bytes).canonical({});
  if (entry.format == BodyFormat::xml) {
    const auto xml = XmlNode::parse_order(entry.bytes, charset);
    if (const auto* bad = std::get_if<BadPayload>(&xml)) return *bad;
    return std::get<XmlNode>(xml).canonical({});
  }
  auto form = canonical_form(entry.bytes);
  if (std::holds_alternative<std::string>(form)) return form;
  if (!entry.bytes.starts_with('{') && entry.file.empty())
    return BadPayload{"it is no JSON object; the input must be JSON Lines or a JSON array"};
  if (!is_utf8(entry.bytes)) return BadPayload{"it is not UTF-8; save the input as UTF-8"};
  return form;
}

}  // namespace

Manifest::Manifest(Input& input, const ResultsFile& results, Settings settings)
    : input_(input), results_(results), settings_(std::move(settings)) {
  if (batch().empty()) settings_.batch = results.batch();
  if (!results.batch().empty() && batch() != results.batch()) {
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
  const bool is_over = outcome == Ending::placed ||
                       (outcome == Ending::dropped && !settings_.resends_dropped) ||
                       (outcome == Ending::rejected && !is_worth_another_run(*earlier));
  // What the proxy has accepted is only asked about: to send it again would undo a cancellation.
  if (!is_over && !earlier->stands()) return item;
  if (!is_over) earlier->outcome = Ending::accepted;
  const bool is_news = earlier->outcome != outcome || earlier->place() != item.result.place();
  earlier->line = item.result.line;
  earlier->file = item.result.file;
  return Item{.result = std::move(*earlier), .is_news = is_news, .is_earlier = is_over};
}

Item Manifest::read(Entry entry) {
  Result result{.order = entry.number,
                .line = entry.line,
                .file = as_utf8(entry.file),
                .detail = std::move(entry.flaw)};
  if (result.detail.empty()) {
    const auto form = canonical_form_of(entry, settings_.charset);
    if (const auto* value = std::get_if<std::string>(&form)) {
      if (batch().empty()) settings_.batch = "batch-" + digest_of(*value).substr(0, 12);
      result.batch = batch();
      // With the resource in its key, an order does not pass for placed because another resource has it.
      const std::string resource =
          settings_.resource == kDefaultResource ? "" : '/' + settings_.resource.text + '\n';
      result.key = digest_of(batch() + '\n' + resource + *value);
      return {std::move(result), std::make_shared<const std::string>(std::move(entry.bytes)), entry.format};
    }
    result.detail = std::get<BadPayload>(form).reason;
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
  throw std::runtime_error(
      fmt::format("the input has changed: {} has order {} ({}) as {}, and the input no longer has that order "
                  "there, or it went to another --resource. Name another file for --results, and give "
                  "--batch-id {}. The proxy then replays what it has placed, but places dropped and "
                  "cancelled orders anew, so take those out of the input",
                  results_.name(), earlier.order, earlier.place(),
                  earlier.outcome == Ending::placed ? "placed" : "accepted", printable(batch())));
}

}  // namespace order_proxy::submit
