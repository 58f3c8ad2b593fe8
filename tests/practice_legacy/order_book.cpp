#include "practice_legacy/order_book.hpp"

#include <csv.h>
#include <curl/curl.h>
#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace order_proxy::practice {
namespace {

std::string_view path_of(const Call& call) {
  return std::string_view(call.target).substr(0, call.target.find('?'));
}

std::string percent_decoded(std::string_view text) {
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded(
      curl_easy_unescape(nullptr, std::string(text).c_str(), 0, &size), curl_free);
  return {decoded.get(), static_cast<std::size_t>(size)};
}

// The reference stands where the order had it.
std::string order_json(const std::string& id, const std::string& reference, const std::string& pointer) {
  rapidjson::Document order(rapidjson::kObjectType);
  order.AddMember("id", std::int64_t{std::stoll(id)}, order.GetAllocator());
  rapidjson::Pointer(pointer.c_str()).Set(order, rapidjson::Value(reference.data(), reference.size()).Move());
  rapidjson::StringBuffer text;
  rapidjson::Writer writer(text);
  order.Accept(writer);
  return text.GetString();
}

Answer error(int status, std::string_view message) {
  return {status, fmt::format(R"({{"error":"{}"}})", message)};
}

std::string csv_cell(const std::string& text) {
  if (text.find_first_of(",\"\r\n ") == std::string::npos) return text;
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

}  // namespace

std::string OrderBook::reference_of(const Call& call) const {
  std::string_view path = path_of(call);
  if (!path.starts_with(kOrderPath)) return {};
  path.remove_prefix(kOrderPath.size());

  if (call.method == "POST") {
    rapidjson::Document body;
    body.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag>(call.body.c_str());
    const rapidjson::Value* value = rapidjson::Pointer(pointer_.c_str()).Get(body);
    if (!path.empty() || value == nullptr || !value->IsString()) return {};
    return {value->GetString(), value->GetStringLength()};
  }
  if (constexpr std::string_view kById = "/by-id/"; path.starts_with(kById)) {
    const auto found = references_.find(std::string(path.substr(kById.size())));
    return found == references_.end() ? "" : found->second;
  }
  return path.starts_with('/') ? percent_decoded(path.substr(1)) : "";
}

Answer OrderBook::perform(const Call& call) {
  const std::string client = call.header("X-Api-Key").value_or(call.header("Authorization").value_or(""));
  const auto found = ids_.find(key(client, call.reference));
  if (call.method == "POST" && path_of(call) == kOrderPath) {
    if (call.reference.empty()) return error(400, "the order has no reference");
    if (found != ids_.end()) return error(409, "an order with this reference exists");
    return {201, order_json(place(client, call.reference), call.reference, pointer_)};
  }
  if (found == ids_.end()) return error(404, "no such order");
  if (call.method == "GET") return {200, order_json(found->second, call.reference, pointer_)};
  if (call.method != "DELETE") return error(405, "no such method");
  references_.erase(found->second);
  ids_.erase(found);
  return {204};
}

std::string OrderBook::place(const std::string& client, const std::string& reference) {
  std::string id = std::to_string(next_id_++);
  ids_[key(client, reference)] = id;
  references_[id] = reference;
  return id;
}

std::vector<PlacedOrder> OrderBook::orders() const {
  std::vector<PlacedOrder> orders;
  orders.reserve(ids_.size());
  for (const auto& [order, id] : ids_) orders.push_back({order.first, order.second, id});
  return orders;
}

std::string OrderBook::csv() const {
  std::string text = "reference,legacy_id\n";
  for (const auto& [order, id] : ids_) text += fmt::format("{},{}\n", csv_cell(order.second), id);
  return text;
}

OrderBook::Key OrderBook::key(const std::string& client, const std::string& reference) const {
  return {one_client_ ? "" : client, reference};
}

}  // namespace order_proxy::practice
