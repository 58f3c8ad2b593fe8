#include "commands/submit/input.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>

#include "config/require.hpp"
#include "util/http/charset.hpp"
#include "util/http/headers.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::submit {
namespace {

/// Sorted by name. It leaves out hidden files, editors' backups, and the results file with its drafts.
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

/// The file's first character tells its format. Throws if the file cannot be read.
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

/// Throws if the start of the input shows that all of it is something other than JSON. Each of its lines
/// would be reported as invalid, and none of those reports would name the cause.
void refuse_other_kinds(std::string_view start, const std::filesystem::path& name) {
  const auto refuse_table = [](const std::string& kind) {
    throw std::runtime_error(
        "it is " + kind +
        ", and submit sends orders only as the legacy takes them. To turn rows into orders, see "
        "\"Orders from a spreadsheet\" in docs/recipes.md");
  };
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xD0\xCF\x11\xE0"))
    refuse_table("a spreadsheet such as .xlsx, or another archive");
  start = trimmed(without_byte_order_mark(start), kBlanks);
  const auto lines = split(start, start.find('\n') != std::string_view::npos ? '\n' : '\r');
  const auto is_json = [](std::string_view line) { return line.starts_with('{') || line.starts_with('['); };
  if (lines.empty() || std::ranges::any_of(lines, is_json)) return;
  const auto first_has = [&](const char* signs) {
    return lines[0].find_first_of(signs) != std::string_view::npos;
  };
  if (start.starts_with('<') || (first_has("=") && first_has("&")))
    throw std::runtime_error("it is not JSON. For XML or forms, name a folder with one order in each file");
  const auto has_cells = [](std::string_view line) {
    return line.find_first_of(",;\t") != std::string_view::npos;
  };
  if (same_but_for_case(name.extension().string(), ".csv") || std::ranges::count_if(lines, has_cells) > 1)
    refuse_table("a table such as CSV");
}

}  // namespace

Input::Input(const std::string& path, const std::string& results)
    : file_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC),
            path == "-" ? "standard input" : path),
      start_(::lseek(file_.descriptor(), 0, SEEK_CUR)) {
  if (path != "-" && std::filesystem::is_directory(path)) files_ = list_orders(path, results);
}

void Input::take(std::string_view bytes) {
  if (taken_ == 0) refuse_other_kinds(bytes, file_.name());
  taken_ += bytes.size();
  splitter_.take(bytes);
}

std::optional<Entry> Input::next() {
  if (files_) {
    is_at_end_ = taken_ == files_->size();
    if (is_at_end_) return std::nullopt;
    const std::filesystem::path& file = files_->at(taken_++);
    return read_order(file, static_cast<std::int64_t>(taken_));
  }
  pollfd readable{.fd = file_.descriptor(), .events = POLLIN};
  while (splitter_.entries.empty() && !is_at_end_ && ::poll(&readable, 1, 0) > 0) {
    std::array<char, 1U << 16U> bytes;
    const std::size_t size = file_.check(::read(file_.descriptor(), bytes.data(), bytes.size()));
    is_at_end_ = size == 0;
    naming(file_.name() + ":", [&] { is_at_end_ ? splitter_.finish() : take({bytes.data(), size}); });
  }
  if (splitter_.entries.empty()) return std::nullopt;
  Entry entry = std::move(splitter_.entries.front());
  splitter_.entries.pop_front();
  return entry;
}

void Input::rewind() {
  file_.check(::lseek(file_.descriptor(), start_, SEEK_SET));
  splitter_ = {};
  taken_ = 0;
  is_at_end_ = false;
}

}  // namespace order_proxy::submit
