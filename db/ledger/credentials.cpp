#include "db/ledger/credentials.hpp"

#include <fmt/format.h>

#include "core/protocol/reference.hpp"
#include "db/ledger/codec.hpp"
#include "db/ledger/rows.hpp"
#include "util/crypto/digest.hpp"

namespace order_proxy::db {
namespace {

/// Of one consumer's orders, in one exchange.
constexpr std::int64_t kMostRenewed = 256;

// An order that is confirmed within its deadline is never among these.
const std::string kSelectConsumersInNeed = fmt::format(
    "SELECT consumer FROM backlogs WHERE resource = $1 UNION "
    "SELECT o.consumer FROM orders o WHERE {} AND o.resource = $1 "
    "AND o.state IN ('in_doubt', 'unclaimed', 'compensating', 'stuck') "
    "AND (o.state <> 'stuck' OR o.awaits_credential IS NOT NULL)",
    kInIndexOfStates);

/// A grant without a digest is stored as no bytes.
sql::Blob digest_of(const Grant& grant) {
  return {grant.digest ? bytes_of(*grant.digest) : ""};
}

std::string place_of_credential(const ResourceName& resource, const Grant& grant) {
  return protocol::fence_prefix(resource) + "credential " + grant.consumer.text +
         (grant.digest ? " " + to_hex(bytes_of(*grant.digest)) : "");
}

/// Returns the grants whose credential is there but is of no use.
std::vector<Grant> read_stored(sql::Connection& connection, const Keys& keys, const ResourceName& resource,
                               CredentialNews& news) {
  std::vector<Grant> unneeded;
  connection.send(kSelectConsumersInNeed, {resource.text},
                  [&](const sql::Row& row) { news.in_need.insert({row.text(0)}); });
  connection.query("SELECT consumer, grant_digest, since, client_keys FROM credentials WHERE resource = $1",
                   {resource.text}, [&](const sql::Row& row) {
                     Grant grant{{row.text(0)}};
                     if (!row.bytes(1).empty())
                       std::ranges::copy(row.bytes(1).substr(0, sizeof(Digest)),
                                         grant.digest.emplace().begin());
                     const auto plain = keys.open(row.bytes(3), place_of_credential(resource, grant));
                     if (!news.in_need.contains(grant.consumer) || !plain) return unneeded.push_back(grant);
                     NewestCredential& stored = news.stored[grant];
                     stored.since = wall_time(row.integer(2));
                     decode_credential(*plain, stored);
                   });
  return unneeded;
}

std::vector<DueOrder> find_renewed(sql::Connection& connection, const ResourceName& resource,
                                   const NewestCredentials& stored) {
  std::vector<DueOrder> renewed;
  for (const auto& entry : stored) {
    const Grant& grant = entry.first;
    connection.send(
        "SELECT f.name, o.id, length(o.request) FROM orders o CROSS JOIN fences f "
        "WHERE o.consumer = $1 AND o.awaits_credential < $2 AND o.resource = $6 AND f.id = o.fence_id "
        "AND (o.awaited_grant IS NULL OR o.awaited_grant = $3 OR $5 = 1) "
        "ORDER BY o.awaits_credential LIMIT $4",
        {grant.consumer.text, millis(entry.second.since), digest_of(grant), kMostRenewed,
         grant.digest ? 0 : 1, resource.text},
        [&](const sql::Row& row) {
          renewed.push_back(
              {{row.text(0)}, grant.consumer, row.integer(1), static_cast<std::size_t>(row.integer(2))});
        });
  }
  connection.finish();
  return renewed;
}

}  // namespace

CredentialNews share_credentials(sql::Connection& connection, const Keys& keys, const ResourceName& resource,
                                 const NewestCredentials& offers) {
  CredentialNews news;
  // In the order of the grants, so that two replicas cannot deadlock. No value erases.
  std::map<Grant, const NewestCredential*> changes;
  for (const Grant& grant : read_stored(connection, keys, resource, news)) changes[grant] = nullptr;
  for (const auto& [grant, offer] : offers) {
    if (!news.in_need.contains(grant.consumer) || news.stored[grant].since >= offer.since) continue;
    news.stored[grant] = offer;
    changes[grant] = &offer;
  }

  if (!changes.empty()) {
    sql::Transaction transaction(connection, sql::Access::write);
    for (const auto& [grant, credential] : changes) {
      if (credential == nullptr) {
        connection.send("DELETE FROM credentials WHERE consumer = $1 AND grant_digest = $2 AND resource = $3",
                        {grant.consumer.text, digest_of(grant), resource.text});
        continue;
      }
      connection.send(
          "INSERT INTO credentials VALUES ($1, $2, $3, $4, $5) ON CONFLICT (consumer, resource, "
          "grant_digest) DO UPDATE "
          "SET since = excluded.since, client_keys = excluded.client_keys WHERE credentials.since < "
          "excluded.since",
          {grant.consumer.text, resource.text, digest_of(grant), millis(credential->since),
           sql::Blob{keys.seal(encode_credential(*credential), place_of_credential(resource, grant))}});
    }
    transaction.commit();
  }
  news.renewed = find_renewed(connection, resource, news.stored);
  return news;
}

}  // namespace order_proxy::db
