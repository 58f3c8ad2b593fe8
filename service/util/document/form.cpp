#include "util/document/form.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/document/trail.hpp"
#include "util/http/url.hpp"
#include "util/json/canonical.hpp"

namespace order_proxy {

std::optional<std::string> FormNode::decoded(std::string_view encoded) const {
  std::string bytes(encoded);
  std::ranges::replace(bytes, '+', ' ');
  bytes = percent_decoded(bytes);
  if (charset_) return charset_->to_utf8(bytes);
  return bytes;
}

std::optional<std::string> FormNode::text() const {
  if (!field_) return std::nullopt;
  return decoded(field_->substr(std::min(encoded_name().size() + 1, field_->size())));
}

std::string FormNode::body_with(std::string_view text) const {
  return std::string(body_).replace(field_.value().data() - body_.data(), field_->size(),
                                    fmt::format("{}={}", encoded_name(), percent_encoded(text)));
}

void FormNode::for_each_child(const std::function<bool(std::string_view, const FormNode&)>& visit) const {
  if (field_) return;
  FormNode child = *this;
  for (std::string_view rest = body_; !rest.empty();) {
    child.field_ = rest.substr(0, rest.find('&'));
    rest.remove_prefix(std::min(child.field_->size() + 1, rest.size()));
    if (!child.field_->empty() && !visit(decoded(child.encoded_name()).value_or(""), child)) return;
  }
}

std::variant<std::string, BadPayload> FormNode::canonical(std::span<const JsonPointer> ignored) const {
  if (static_cast<std::size_t>(std::ranges::count(body_, '&')) >= kMaxNodes)
    return BadPayload{fmt::format("the body has more than {} fields", kMaxNodes)};
  const Trail trail(ignored);
  Canonical form;
  bool is_readable = true;
  form.open('{');
  for_each_child([&](std::string_view name, const FormNode& field) {
    const auto value = field.text();
    is_readable = value && (!name.empty() || field.encoded_name().empty());
    if (!is_readable || trail.into(name).has_arrived()) return is_readable;
    // `lines[][sku]` and `lines[][count]` are parts of one list, whose sequence says which belong together.
    const std::string_view list = name.substr(0, name.find("[]"));
    form.key(list);
    form.string(name.substr(list.size()));
    form.long_string(*value);
    return true;
  });
  if (!is_readable) return BadPayload{"a field is not text of the charset that Content-Type names"};
  form.close('}');
  return std::move(form).take();
}

}  // namespace order_proxy
