#include "util/text/file.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <memory>
#include <system_error>

#include "util/text/unicode.hpp"

namespace order_proxy {

std::string read_text_file(const std::string& path) {
  constexpr std::size_t kMostBytes = 1U << 20U;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text(kMostBytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  }
  if (text.size() > kMostBytes) throw std::runtime_error(fmt::format("{} is larger than 1 MiB", path));
  return std::string(without_byte_order_mark(text));
}

}  // namespace order_proxy
