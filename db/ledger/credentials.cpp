#include "db/ledger/credentials.hpp"

#include <fmt/format.h>

#include "db/ledger/codec.hpp"
#include "db/ledger/rows.hpp"

namespace order_proxy::db {
namespace {

/// Of one consumer's orders, in one exchange.
constexpr std::int64_t kMostRenewed = 256;

// An order that is confirmed within its deadline is never among these.
const std::string kSelectConsumersInNeed = fmt::format(
    "SELECT consumer FROM backlogs UNION SELECT o.consumer FROM orders o WHERE {} AND "
    "(o.state IN ('in_doubt', 'unclaimed', 'compensating') OR "
    "(o.state = 'stuck' AND o.awaits_credential IS NOT NULL))",
    kInIndexOfStates);

std::string place_of_credential(const ConsumerId& consumer) {
  return "credential " + consumer.text;
}

/// Returns the consumers whose credential is there but is of no use.
std::vector<ConsumerId> read_needed(sql::Connection& connection, const Keys& keys,
                                    NewestCredentials& needed) {
  std::vector<ConsumerId> unneeded;
  connection.send(kSelectConsumersInNeed, {}, [&](const sql::Row& row) { needed[{row.text(0)}] = {}; });
  connection.query("SELECT consumer, since, client_keys FROM credentials ORDER BY consumer", {},
                   [&](const sql::Row& row) {
                     const ConsumerId consumer{row.text(0)};
                     const auto entry = needed.find(consumer);
                     const auto plain = keys.open(row.bytes(2), place_of_credential(consumer));
                     if (entry == needed.end() || !plain) return unneeded.push_back(consumer);
                     entry->second.since = wall_time(row.integer(1));
                     decode_credential(*plain, entry->second);
                   });
  return unneeded;
}

std::vector<DueOrder> find_renewed(sql::Connection& connection, const NewestCredentials& needed) {
  std::vector<DueOrder> renewed;
  for (const auto& entry : needed) {
    if (entry.second.since == WallTime{}) continue;
    connection.send(
        "SELECT f.name, o.id, length(o.request) FROM orders o CROSS JOIN fences f "
        "WHERE o.consumer = $1 AND o.awaits_credential < $2 AND f.id = o.fence_id "
        "ORDER BY o.awaits_credential LIMIT $3",
        {entry.first.text, millis(entry.second.since), kMostRenewed}, [&](const sql::Row& row) {
          renewed.push_back(
              {{row.text(0)}, entry.first, row.integer(1), static_cast<std::size_t>(row.integer(2))});
        });
  }
  connection.finish();
  return renewed;
}

}  // namespace

CredentialNews share_credentials(sql::Connection& connection, const Keys& keys,
                                 const NewestCredentials& offers) {
  CredentialNews news;
  // In the order of the consumers, so that two replicas cannot deadlock. No value erases.
  std::map<ConsumerId, const NewestCredential*> changes;
  for (const ConsumerId& consumer : read_needed(connection, keys, news.needed)) changes[consumer] = nullptr;
  for (const auto& [consumer, offer] : offers) {
    const auto stored = news.needed.find(consumer);
    if (stored == news.needed.end() || stored->second.since >= offer.since) continue;
    stored->second = offer;
    changes[consumer] = &offer;
  }
  if (!changes.empty()) {
    sql::Transaction transaction(connection, sql::Access::write);
    for (const auto& [consumer, credential] : changes) {
      if (credential == nullptr) {
        connection.send("DELETE FROM credentials WHERE consumer = $1", {consumer.text});
        continue;
      }
      connection.send(
          "INSERT INTO credentials VALUES ($1, $2, $3, $4) ON CONFLICT (consumer, resource) DO UPDATE "
          "SET since = excluded.since, client_keys = excluded.client_keys WHERE credentials.since < "
          "excluded.since",
          {consumer.text, kDefaultResource, millis(credential->since),
           sql::Blob{keys.seal(encode_credential(*credential), place_of_credential(consumer))}});
    }
    transaction.commit();
  }
  news.renewed = find_renewed(connection, news.needed);
  return news;
}

}  // namespace order_proxy::db
