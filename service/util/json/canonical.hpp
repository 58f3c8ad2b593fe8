#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace order_proxy {

/// Builds the form of a JSON value in which member order, white space, escapes and the spelling of numbers
/// make no difference. Every part delimits itself, so different values have different forms. Digests of
/// these forms are in the ledger: a change here would turn repeats into conflicts.
class Canonical {
 public:
  /// `t`, `f` or `z`, for true, false and null.
  void literal(char letter) { form_ += letter; }
  void number(std::string_view spelling);
  void string(std::string_view text);
  void key(std::string_view name);
  void open(char bracket);
  void close(char bracket);

  std::string take() && { return std::move(form_); }

 private:
  struct Member {
    std::size_t begin = 0;
    std::size_t key_size = 0;
    std::size_t size = 0;
  };
  struct Container {
    std::size_t begin = 0;
    std::size_t first_member = 0;
  };

  void sort_members(std::size_t first);

  std::string form_;
  std::vector<Container> containers_;
  std::vector<Member> members_;
};

}  // namespace order_proxy
