#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "util/http/charset.hpp"
#include "util/json/reader.hpp"

namespace order_proxy {

/// A body of the type `application/x-www-form-urlencoded`, or one of its fields, as a view of that body.
/// `Node` says what the functions do.
class FormNode {
 public:
  /// Without a charset, names and values are taken as the bytes that they are.
  explicit FormNode(std::string_view body, std::optional<Charset> charset = {})
      : body_(body), charset_(std::move(charset)) {}

  [[nodiscard]] std::optional<std::string> text() const;
  [[nodiscard]] std::string source() const { return std::string(field_.value_or(body_)); }
  [[nodiscard]] std::string body_with(std::string_view text) const;
  void for_each_child(const std::function<bool(std::string_view, const FormNode&)>& visit) const;

  /// Equal for two forms just when they have the same fields, with those of one name in the same sequence.
  /// Digests of it are in the ledger: a change here would turn repeats into conflicts.
  [[nodiscard]] std::variant<std::string, BadPayload> canonical(std::span<const JsonPointer> ignored) const;

 private:
  [[nodiscard]] std::optional<std::string> decoded(std::string_view encoded) const;
  [[nodiscard]] std::string_view encoded_name() const { return field_->substr(0, field_->find('=')); }

  std::string_view body_;
  std::optional<Charset> charset_;
  std::optional<std::string_view> field_;  ///< `name=value`, unless this is the whole body.
};

}  // namespace order_proxy
