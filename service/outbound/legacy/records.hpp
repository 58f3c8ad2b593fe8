#pragma once

#include "config/dialect.hpp"
#include "order_proxy/legacy.hpp"
#include "util/document/node.hpp"

// What the body of an answer shows of orders, be it JSON or XML.

namespace order_proxy {

/// The text, if it is fit to be kept and shown as an id, and else an empty one.
std::string as_id(std::string text);
std::string id_at(const Node& body, const std::optional<JsonPointer>& pointer);

/// Whether the answer is a 200 that reports an error, as RPC does: in a member called `error`, `errors` or
/// `fault` at the top of its body, or beside any step of `way`. Without a way, XML is searched below its root
/// and in SOAP's body too.
bool reports_error(const Response& response, const Node& body, const JsonPointer& way = {});

/// Whether the answer to a lookup links to a next page. `body` is empty if it cannot be read.
bool has_next_page(const Response& response, const std::optional<Node>& body, const Dialect& dialect);

/// What a lookup's successful answer shows of the reference that was asked for.
struct Shown {
  Meaning meaning = Meaning::unknown;
  std::vector<Record> records;
  std::string cause;
  bool is_list = false;
};
Shown read_records(const Call& call, const Response& response, const Node& body, const Dialect& dialect);

}  // namespace order_proxy
