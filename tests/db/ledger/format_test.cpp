// Ledgers outlive releases, so these bytes may change only together with a migration.
#include <gtest/gtest.h>

#include "db/ledger/codec.hpp"
#include "util/crypto/digest.hpp"
#include "util/json/reader.hpp"

namespace order_proxy::db {
namespace {

Order order_with_all_records() {
  const Progress progress{.calls = 1,
                          .events = 2,
                          .round = 3,
                          .cancellations = 4,
                          .cancelled = true,
                          .created = true,
                          .met_existing = true,
                          .route = "r",
                          .open_calls = {{.serial = 5, .verb = Verb::purge, .window = Duration{300}}},
                          .compensation = {.finding = Compensation::Finding::gone,
                                           .retries = 6,
                                           .as_service = true,
                                           .was_confirmed = true},
                          .queue_entry = QueueEntry{7, 8, WallTime{Duration{9}}, WallTime{Duration{10}}}};
  return {
      .payload = {0xAA},
      .key = Digest{0xBB},
      .progress = progress,
      .envelope = std::make_shared<const Envelope>(Envelope{"q", {{"a", "b"}}, {{"c", "d"}}, {{"e", "f"}}}),
      .body = std::make_shared<const std::string>("{}"),
      .answer = std::make_shared<const Response>(Response{201, {{"g", "h"}}, "ok"})};
}

TEST(Format1, OfAnOrdersRecords) {
  const Order order = order_with_all_records();
  EXPECT_EQ(to_hex(encode_progress(order)),
            "aa000000000000000000000000000000"    // payload
            "01bb000000000000000000000000000000"  // key
            "01020304"                            // counts
            "0100010001"                          // flags
            "0172"                                // route
            "010502ac0201"                        // open calls
            "010600010001"                        // compensation
            "010708090a");                        // mandate
  EXPECT_EQ(to_hex(encode_request(order)), "01017101016101620101630164010165016601027b7d");
  EXPECT_EQ(to_hex(encode_answer(order)), "01c9010101670168026f6b");
}

TEST(Format1, OfAPayloadsCanonicalForm) {
  EXPECT_EQ(std::get<std::string>(canonical_form(R"({"b": [10.50, true, null], "a": "\u0078"})")),
            "{s1:as1:xs1:b[n105e-1;tz]}");
}

}  // namespace
}  // namespace order_proxy::db
