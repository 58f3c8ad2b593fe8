#pragma once

#include <unistd.h>

#include <string>
#include <system_error>
#include <utility>

namespace order_proxy {

/// An open descriptor, and the name under which its failures are thrown.
class File {
 public:
  File(int opened, std::string name) : name_(std::move(name)), descriptor_(check(opened)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { ::close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  template <class Number>
  Number check(Number result) const {  // NOLINT(modernize-use-nodiscard)
    if (result < 0) throw std::system_error(errno, std::generic_category(), name_);
    return result;
  }
  void write_at(std::int64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = check(::pwrite(descriptor_, bytes.data(), bytes.size(), offset));
      bytes.remove_prefix(written);
      offset += written;
    }
  }
  /// Less than `size` at the end of the file.
  [[nodiscard]] std::string read_at(std::int64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(check(::pread(descriptor_, bytes.data(), size, offset)));
    return bytes;
  }

 private:
  std::string name_;
  int descriptor_;
};

}  // namespace order_proxy
