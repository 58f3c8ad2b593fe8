#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace order_proxy {

/// Builds the form of a JSON value in which member order, white space, escapes and the spelling of numbers
/// make no difference. Every part delimits itself, so different values have different forms. Digests of
/// these forms are in the ledger: a change here would turn repeats into conflicts. XML and forms build
/// theirs of the same parts.
class Canonical {
 public:
  Canonical();

  /// `t`, `f` or `z`, for true, false and null.
  void literal(char letter);
  void number(std::string_view spelling);
  void string(std::string_view text);
  /// The same, but a long text is not copied: its digest stands for it. JSON's stored form has no such part.
  void long_string(std::string_view text);
  void key(std::string_view name);
  void open(char bracket);
  void close(char bracket);

  std::string take() && { return std::move(form_); }

 private:
  class Hash;
  /// Where a member of an open object stands in the form. An object can have millions, so this is kept small.
  struct Member {
    std::uint32_t begin = 0;
    std::uint32_t key_size = 0;
    std::uint32_t size = 0;
  };
  struct Container {
    std::size_t begin = 0;
    std::size_t first_member = 0;
    bool is_array = false;
    std::shared_ptr<Hash> hash;  ///< Of a long container: what it has taken is no longer in the form.
  };

  void hash_long_array();
  void move_to_hash(Container& container);
  void sort_members(Container& object);

  std::string form_;
  std::vector<Container> containers_;
  std::deque<Member> members_;
};

}  // namespace order_proxy
