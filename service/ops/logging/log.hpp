#pragma once

#include <initializer_list>
#include <string_view>

#include "util/json/writer.hpp"

// One line on standard error per event: JSON, or readable text on a terminal. Fields that are null are
// left out. Any thread may log, and none ever waits for the reader of the log.

namespace order_proxy::log {

enum class Level { info, warning, error };

void write(Level level, std::string_view event, std::initializer_list<Field> fields = {});

/// While one exists, its thread's lines are handed over together, which saves a system call for each.
class Batch {
 public:
  Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();
};

inline void info(std::string_view event, std::initializer_list<Field> fields = {}) {
  write(Level::info, event, fields);
}
inline void warning(std::string_view event, std::initializer_list<Field> fields = {}) {
  write(Level::warning, event, fields);
}
inline void error(std::string_view event, std::initializer_list<Field> fields = {}) {
  write(Level::error, event, fields);
}

}  // namespace order_proxy::log
