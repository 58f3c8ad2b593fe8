#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/values.hpp"

namespace order_proxy::reports {

/// An order that the legacy has.
struct Existing {
  FenceName fence;  ///< Without the prefix of its resource.
  Reference reference;
  std::string legacy_id;  ///< May be empty.

  bool operator==(const Existing&) const = default;
};

/// The legacy's orders, sorted by fence. They are kept in a temporary file, so memory does not grow with
/// them.
class Dump {
 public:
  Dump();

  void add(const Reference& reference, std::string_view legacy_id);
  /// After the last `add`, and before anything else. Rows with the same reference and id become one.
  /// `joints` is that of the resource's references. Throws if a reference has too few parts.
  void sort(std::size_t joints);

  [[nodiscard]] std::int64_t size() const { return size_; }
  std::vector<Existing> under(const FenceName& fence);

  /// Ticks off a fence's rows, and returns whether this is the first time.
  bool tick_off(const FenceName& fence);
  /// Visits the rows that are not ticked off, some thousands at a time.
  void for_each_page(const std::function<void(std::span<const Existing>)>& visit);

  /// Visits each reference that has several rows, with the ids of those. With `only_ticked`, its fence must
  /// be ticked off.
  void for_each_repeated(bool only_ticked,
                         const std::function<void(const Reference&, const std::string& ids)>& visit);

 private:
  void fold_by_parts();

  std::unique_ptr<sql::Connection> file_;
  std::size_t joints_ = 0;
  std::int64_t size_ = 0;
};

}  // namespace order_proxy::reports
