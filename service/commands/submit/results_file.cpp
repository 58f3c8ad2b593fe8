#include "commands/submit/results_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <filesystem>
#include <fstream>

#include "commands/submit/entry.hpp"

namespace order_proxy::submit {
namespace {

namespace fs = std::filesystem;

std::string lock(const File& file) {
  if (!fs::is_regular_file(file.name()))
    throw std::runtime_error(file.name() + " must be a regular file: the next run reads it");
  if (::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw std::runtime_error(file.name() + " is in use by another `order-proxy submit`");
  return fs::canonical(file.name());
}

int nameless_file_beside(const std::string& path) {
  std::string name = path + ".XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor >= 0) ::unlink(name.c_str());
  return descriptor;
}

/// A crash cuts the last line short, and a loss of power may leave zeros in its place.
bool is_torn(std::string_view last_line) {
  last_line = last_line.substr(0, last_line.find('\0'));
  if (!last_line.empty() && !last_line.starts_with('{')) return false;
  std::string shape(last_line.substr(0, 64));
  std::erase_if(shape, [](char byte) { return byte >= '0' && byte <= '9'; });
  return shape.starts_with(kResultShape) || kResultShape.starts_with(shape);
}

}  // namespace

ResultsFile::ResultsFile(const std::string& path)
    : file_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), path),
      real_path_(lock(file_)),
      index_(nameless_file_beside(real_path_), "a temporary file beside " + path) {
  read_earlier_lines();
}

void ResultsFile::read_earlier_lines() {
  std::ifstream lines(real_path_, std::ios::binary);
  lines.exceptions(std::ios::badbit);
  std::int64_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (const auto result = parse_result(line)) {
      if (lines.eof()) file_.write_at(size_ + std::ssize(line), "\n");
      note(*result, line.size() + 1);
    } else if (lines.eof() && is_torn(line)) {
      file_.check(::ftruncate(file_.descriptor(), size_));
    } else if (trimmed(line, kBlanks).empty()) {
      size_ += std::ssize(line) + (lines.eof() ? 0 : 1);
    } else {
      throw std::runtime_error(fmt::format(
          "line {} of {} is not a result of `order-proxy submit`; name another file for --results", number,
          name()));
    }
  }
}

void ResultsFile::note(const Result& result, std::size_t size) {
  const Slot slot{size_, static_cast<std::uint32_t>(size), result.outcome};
  index_.write_at(result.order * std::int64_t{sizeof slot},
                  {reinterpret_cast<const char*>(&slot), sizeof slot});
  size_ += slot.size;
  last_order_ = std::max(last_order_, result.order);
  if (batch_.empty()) batch_ = result.batch;
}

ResultsFile::Slot ResultsFile::slot_of(std::int64_t order) const {
  Slot slot;
  if (order <= last_order_)
    index_.check(::pread(index_.descriptor(), &slot, sizeof slot, order * std::int64_t{sizeof slot}));
  return slot;
}

std::optional<Result> ResultsFile::find(std::int64_t order) const {
  const Slot slot = slot_of(order);
  return slot.size == 0 ? std::nullopt : parse_result(file_.read_at(slot.offset, slot.size));
}

bool ResultsFile::is_accepted(std::int64_t order) const {
  return slot_of(order).outcome == Ending::accepted;
}

// No sync: a line that is lost only makes the next run ask again, and the proxy replays its answer.
void ResultsFile::add(const Result& result) {
  const std::string line = to_line(result);
  file_.write_at(size_, line);
  note(result, line.size());
}

void ResultsFile::close(std::int64_t last) {
  const std::string draft = real_path_ + ".sorting";
  fs::remove(draft);
  const File sorted(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), draft);
  std::int64_t size = 0;
  for (std::int64_t order = 1; order <= last; ++order) {
    const Slot slot = slot_of(order);
    sorted.write_at(size, file_.read_at(slot.offset, slot.size));
    size += slot.size;
  }
  sorted.check(::fsync(sorted.descriptor()));
  fs::permissions(draft, fs::status(real_path_).permissions());
  fs::rename(draft, real_path_);
}

}  // namespace order_proxy::submit
