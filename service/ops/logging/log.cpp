#include "ops/logging/log.hpp"

#include <fmt/format.h>
#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <climits>
#include <vector>

#include "order_proxy/clock.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy::log {
namespace {

/// If the reader falls this many batches behind, the oldest are dropped. The ledger has the events.
constexpr std::size_t kBacklog = 4096;
/// A pipe takes this much in one piece, so the lines of processes that share it do not mix.
constexpr std::size_t kLargestBatch = PIPE_BUF;

thread_local int open_batches = 0;
thread_local std::string batch;

spdlog::logger& logger() {
  static const auto pool = std::make_shared<spdlog::details::thread_pool>(kBacklog, 1);
  static const auto instance = [] {
    auto made = std::make_shared<spdlog::async_logger>("", std::make_shared<spdlog::sinks::stderr_sink_st>(),
                                                       pool, spdlog::async_overflow_policy::overrun_oldest);
    made->set_pattern("%v");
    return made;
  }();
  return *instance;
}

void hand_over() {
  if (!batch.empty()) logger().log(spdlog::level::info, batch);
  batch.clear();
}

std::string_view name_of(Level level) {
  return std::to_array<std::string_view>({"info", "warning", "error"}).at(static_cast<std::size_t>(level));
}

std::string as_text(const Field::Value& value) {
  return std::visit(Match{
                        [](std::nullptr_t) { return std::string(); },
                        [](RawJson raw) { return printable(raw.text); },
                        [](std::string_view text) {
                          const bool is_one_word = text.find_first_of(" \"") == std::string_view::npos;
                          return is_one_word ? printable(text) : '"' + printable(text) + '"';
                        },
                        [](auto plain) { return fmt::to_string(plain); },
                    },
                    value);
}

}  // namespace

void write(Level level, std::string_view event, std::initializer_list<Field> fields) {
  static const bool is_terminal = isatty(STDERR_FILENO) == 1;
  const std::string time = format_time(wall_clock());
  std::string line;
  if (is_terminal) {
    line = fmt::format("{} {:7} {}", time.substr(11, 12), name_of(level), event);
    for (const auto& [name, value] : fields) {
      if (!std::holds_alternative<std::nullptr_t>(value)) line += fmt::format(" {}={}", name, as_text(value));
    }
  } else {
    std::vector<Field> all;
    all.reserve(3 + fields.size());
    all.insert(all.end(), {{"time", time}, {"level", name_of(level)}, {"event", event}});
    all.insert(all.end(), fields);
    line = json_object(all, Nulls::omit);
  }
  if (batch.size() + line.size() + 2 > kLargestBatch) hand_over();
  batch.append(batch.empty() ? "" : "\n").append(line);
  if (open_batches == 0) hand_over();
}

Batch::Batch() {
  ++open_batches;
}

Batch::~Batch() {
  if (--open_batches == 0) hand_over();
}

}  // namespace order_proxy::log
