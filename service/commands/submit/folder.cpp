#include "commands/submit/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "commands/submit/outline.hpp"
#include "util/http/charset.hpp"
#include "util/system/file.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::submit {

std::vector<std::filesystem::path> list_orders(const std::filesystem::path& folder,
                                               const std::filesystem::path& results) {
  const std::string own = std::filesystem::weakly_canonical(std::filesystem::absolute(results));
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(std::filesystem::canonical(folder))) {
    const std::string name = file.filename();
    if (!name.starts_with('.') && !name.ends_with('~') && file != own && file != own + ".sorting")
      files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

Entry read_order(const std::filesystem::path& file, std::int64_t number) {
  Entry entry{.number = number, .line = 1, .file = file.filename()};
  if (!std::filesystem::is_regular_file(file)) {
    entry.flaw = "it is no file, and folders within the folder are not read";
    return entry;
  }
  const std::size_t size = std::filesystem::file_size(file);
  if (size > kLargestOrder) {
    entry.flaw = fmt::format("it is larger than {} MiB", kLargestOrder >> 20U);
    return entry;
  }
  entry.bytes = File(::open(file.c_str(), O_RDONLY | O_CLOEXEC), file).read_at(0, size);

  // A byte-order mark and a last line break are the editor's. In a form they would be part of a field.
  const std::string text(trimmed(without_byte_order_mark(entry.bytes), kBlanks));
  if (text.starts_with('<') || charset_of_xml(entry.bytes, "").starts_with("UTF-16")) {
    entry.format = BodyFormat::xml;
    return entry;
  }
  entry.bytes = text;
  if (text.starts_with('{') || text.starts_with('[')) return entry;
  entry.format = BodyFormat::form;
  if (text.find('=') == std::string::npos || text.find_first_of("\r\n") != std::string::npos)
    entry.flaw = "it is neither XML, JSON, nor a form on one line such as ref=PO-1&quantity=2";
  return entry;
}

}  // namespace order_proxy::submit
