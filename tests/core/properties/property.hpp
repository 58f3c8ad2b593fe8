#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace order_proxy::test {

/// Checks with a fixed seed, unless RC_PARAMS says otherwise.
inline void for_all(const std::function<void()>& property) {
  setenv("RC_PARAMS", "seed=1 max_success=400", 0);
  EXPECT_TRUE(rc::check([&] { property(); }));
}

inline std::size_t any_below(std::size_t bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, bound));
}

inline std::string any_of(const std::vector<std::string>& choices) {
  return choices[any_below(choices.size())];
}

/// Few and nasty pieces find more than random bytes do.
inline std::string any_text(const std::vector<std::string>& pieces, std::size_t most) {
  std::string text;
  for (std::size_t left = any_below(most + 1); left > 0; --left) text += any_of(pieces);
  return text;
}

}  // namespace order_proxy::test
