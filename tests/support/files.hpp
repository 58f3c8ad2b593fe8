#pragma once

#include <string>
#include <string_view>

namespace order_proxy::test {

// A new folder that is removed with all it holds.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const;
  // Creates or replaces a file in one step, and returns its path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

// Where this test's services keep their marks, so that none is left in /dev/shm.
const TempFolder& host_memory();

// Empty if there is no such file.
std::string read_file(const std::string& path);

// The path of something built beside the running test, such as "order-proxy".
std::string built(std::string_view name);

// The path of a file in the checkout, such as "openapi/consumer.yaml".
std::string in_checkout(std::string_view name);

}  // namespace order_proxy::test
