#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace order_proxy::test {

namespace fs = std::filesystem;

TempFolder::TempFolder() : path_(fs::temp_directory_path() / "order-proxy-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path_);
}

TempFolder::~TempFolder() {
  fs::remove_all(path_);
}

std::string TempFolder::operator/(std::string_view name) const {
  return fs::path(path_) / name;
}

std::string TempFolder::write(std::string_view name, std::string_view content) const {
  std::string path = *this / name;
  std::ofstream(path + ".new", std::ios::binary) << content;
  fs::rename(path + ".new", path);
  return path;
}

const TempFolder& host_memory() {
  static const TempFolder folder;
  return folder;
}

std::string read_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::string built(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

std::string in_checkout(std::string_view name) {
  return fs::path(SOURCE_ROOT) / name;
}

}  // namespace order_proxy::test
