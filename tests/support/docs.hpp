#pragma once

#include <stdexcept>
#include <vector>

#include "support/files.hpp"

namespace order_proxy::test {

// The blocks of code in that language on a page such as "docs/consumers.md".
inline std::vector<std::string> code_blocks(const std::string& page, const std::string& language) {
  const std::string text = read_file(in_checkout(page));
  const std::string fence = "```" + language + "\n";
  std::vector<std::string> blocks;
  for (std::size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
    at += fence.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  if (blocks.empty()) throw std::runtime_error(page + " has no block of " + language);
  return blocks;
}

inline std::string code_block(const std::string& page, const std::string& language) {
  return code_blocks(page, language).front();
}

inline std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
  for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + fresh.size()))
    text.replace(at, old.size(), fresh);
  return text;
}

}  // namespace order_proxy::test
