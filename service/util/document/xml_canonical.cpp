#include <algorithm>
#include <map>
#include <stdexcept>

#include "util/crypto/digest.hpp"
#include "util/document/trail.hpp"
#include "util/document/xml.hpp"
#include "util/json/canonical.hpp"

namespace order_proxy {
namespace {

/// Writes an element as the array `[name, {attributes}, children...]`, in which a child is an element or a
/// text. It also checks what pugixml does not: that prefixes are declared, and that no attribute is there
/// twice. It recurses no deeper than `kMaxNesting`.
class XmlCanonical {
 public:
  std::string of(pugi::xml_node root, const Trail& ignored) && {
    add_element(root, ignored);
    return std::move(form_).take();
  }

 private:
  /// By prefix, the digest of each URI in scope, the innermost last. A long URI is thus read only once.
  using Namespaces = std::multimap<std::string_view, Digest>;

  /// The namespace and the local name in one text. Nothing if the prefix is not declared.
  [[nodiscard]] std::optional<std::string> resolved(std::string_view name, bool takes_default) const {
    const std::size_t colon = name.find(':');
    Digest uri{};
    if (colon != std::string_view::npos || takes_default) {
      const std::string_view prefix = name.substr(0, colon == std::string_view::npos ? 0 : colon);
      const auto innermost = std::prev(namespaces_.upper_bound(prefix));
      if (innermost->first != prefix) return std::nullopt;
      uri = innermost->second;
    }
    return std::string(bytes_of(uri)).append(local_name(name));
  }

  [[nodiscard]] std::string full_name(std::string_view name, bool takes_default) const {
    auto full = resolved(name, takes_default);
    if (!full) throw std::invalid_argument("a name has a prefix that no xmlns attribute declares");
    return std::move(*full);
  }

  std::vector<Namespaces::iterator> declare_namespaces(pugi::xml_node element) {
    std::vector<Namespaces::iterator> declared;
    for (const pugi::xml_attribute attribute : element.attributes()) {
      const std::string_view name = attribute.name();
      if (!declares_namespace(name)) continue;
      const std::string_view uri = attribute.value();
      declared.push_back(namespaces_.emplace(name == "xmlns" ? "" : local_name(name),
                                             uri.empty() ? Digest{} : plain_digest(uri)));
    }
    return declared;
  }

  void add_attributes(pugi::xml_node element, const Trail& ignored) {
    static const std::string kType =
        std::string(bytes_of(plain_digest("http://www.w3.org/2001/XMLSchema-instance"))) + "type";
    std::vector<std::string> names;
    form_.open('{');
    for (const pugi::xml_attribute attribute : element.attributes()) {
      const std::string_view name = attribute.name();
      const bool is_declaration = declares_namespace(name);
      names.push_back(is_declaration ? std::string(name) : full_name(name, false));
      if (is_declaration || ignored.into("@" + std::string(local_name(name))).has_arrived()) continue;
      form_.key(names.back());
      // The value of xsi:type is a name too, whose prefix a SOAP library picks as it likes.
      const auto type = names.back() == kType ? resolved(attribute.value(), true) : std::nullopt;
      form_.long_string(type ? std::string_view(*type) : attribute.value());
    }
    form_.close('}');
    std::ranges::sort(names);
    if (std::ranges::adjacent_find(names) != names.end())
      throw std::invalid_argument("an attribute occurs twice in one element");
  }

  void add_children(pugi::xml_node element, const Trail& ignored) {
    const std::string_view first = element.value();
    // A long text is nearly always alone in its element, and is then not copied.
    if (!element.first_child() && !first.empty()) return form_.long_string(first);
    std::string text(first);
    bool has_elements = false;
    const auto end_text = [&] {
      if (!trimmed(text, has_elements ? kXmlSpace : "").empty()) form_.long_string(text);
      text.clear();
    };
    for (const pugi::xml_node child : element) {
      if (child.type() != pugi::node_element) {
        text += child.value();
        continue;
      }
      has_elements = true;
      const Trail inner = ignored.into(local_name(child.name()));
      if (inner.has_arrived()) continue;
      end_text();
      add_element(child, inner);
    }
    end_text();
  }

  void add_element(pugi::xml_node element, const Trail& ignored) {
    const auto declared = declare_namespaces(element);
    form_.open('[');
    form_.string(full_name(element.name(), true));
    add_attributes(element, ignored);
    add_children(element, ignored);
    form_.close(']');
    for (const auto one : declared) namespaces_.erase(one);
  }

  Canonical form_;
  Namespaces namespaces_{{"", Digest{}}, {"xml", plain_digest("http://www.w3.org/XML/1998/namespace")}};
};

}  // namespace

std::variant<std::string, BadPayload> XmlNode::canonical(std::span<const JsonPointer> ignored) const {
  const pugi::xml_node root = tree_->document.document_element();
  try {
    return XmlCanonical().of(root, Trail(ignored).into(local_name(root.name())));
  } catch (const std::invalid_argument& flaw) {
    return BadPayload{std::string("the body is not XML: ") + flaw.what()};
  }
}

}  // namespace order_proxy
