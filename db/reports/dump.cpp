#include "db/reports/dump.hpp"

#include <fmt/format.h>

#include "core/protocol/reference.hpp"
#include "db/drivers/sqlite.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::reports {
namespace {

constexpr std::size_t kRowsInPage = 4096;

}  // namespace

// The transaction is never committed, since nothing here has to last.
Dump::Dump() : file_(sql::open_scratch()) {
  file_->run_script(
      "BEGIN; CREATE TABLE unsorted (fence, reference, legacy_id);"
      "CREATE TABLE sorted (fence, reference, legacy_id, line, "
      "  PRIMARY KEY (fence, reference, legacy_id, line)) WITHOUT ROWID;"
      "CREATE TABLE ticked (fence PRIMARY KEY) WITHOUT ROWID");
}

void Dump::add(const Reference& reference, std::string_view legacy_id) {
  file_->send("INSERT INTO unsorted VALUES ($1, $2, $3)",
              {protocol::fence_of(reference).text, reference.text, sql::Value{legacy_id}});
}

void Dump::fold_by_parts() {
  file_->query("SELECT rowid, fence, reference FROM unsorted", {}, [this](const sql::Row& row) {
    const Reference reference{row.text(2), joints_};
    if (reference.parts().size() <= joints_) {
      throw std::runtime_error(fmt::format(
          "the dump's reference '{}' has too few parts: this resource's references have {}. Give one "
          "--reference-column for each, in the sequence of --reference",
          printable(reference.text), joints_ + 1));
    }
    if (const FenceName fence = protocol::fence_of(reference); fence.text != row.bytes(1))
      file_->send("UPDATE unsorted SET fence = $1 WHERE rowid = $2", {fence.text, row.integer(0)});
  });
}

// Without ids, two rows of one reference may be two clients' orders. Their lines keep them apart.
void Dump::sort(std::size_t joints) {
  joints_ = joints;
  if (joints > 0) fold_by_parts();
  file_->send(
      "INSERT OR IGNORE INTO sorted SELECT fence, reference, legacy_id, iif(legacy_id = '', rowid, 0) "
      "FROM unsorted ORDER BY 1, 2, 3");
  file_->query("SELECT changes()", {}, [this](const sql::Row& row) { size_ = row.integer(0); });
}

std::vector<Existing> Dump::under(const FenceName& fence) {
  std::vector<Existing> rows;
  file_->query("SELECT reference, legacy_id FROM sorted WHERE fence = $1", {fence.text},
               [&](const sql::Row& row) { rows.push_back({fence, {row.text(0), joints_}, row.text(1)}); });
  return rows;
}

bool Dump::tick_off(const FenceName& fence) {
  bool is_first = false;
  file_->try_change("INSERT OR IGNORE INTO ticked VALUES ($1)", {fence.text}, is_first);
  return is_first;
}

void Dump::for_each_page(const std::function<void(std::span<const Existing>)>& visit) {
  std::vector<Existing> page;
  file_->query("SELECT fence, reference, legacy_id FROM sorted WHERE fence NOT IN ticked", {},
               [&](const sql::Row& row) {
                 page.push_back({{row.text(0)}, {row.text(1), joints_}, row.text(2)});
                 if (page.size() < kRowsInPage) return;
                 visit(page);
                 page.clear();
               });
  if (!page.empty()) visit(page);
}

void Dump::for_each_repeated(bool only_ticked,
                             const std::function<void(const Reference&, const std::string&)>& visit) {
  file_->query(
      "SELECT reference, group_concat(nullif(legacy_id, ''), ' ') FROM sorted "
      "WHERE NOT $1 OR fence IN ticked GROUP BY fence, reference HAVING count(*) > 1",
      {only_ticked ? 1 : 0}, [&](const sql::Row& row) { visit({row.text(0)}, row.text(1)); });
}

}  // namespace order_proxy::reports
