// Ledgers outlive releases, so these bytes may change only together with a migration.
#include <gtest/gtest.h>

#include "db/drivers/sql.hpp"
#include "db/ledger/codec.hpp"
#include "util/crypto/digest.hpp"
#include "util/json/reader.hpp"

namespace order_proxy::db {
namespace {

Order order_with_all_records() {
  const Progress progress{
      .calls = 1,
      .events = 2,
      .round = 3,
      .cancellations = 4,
      .epoch = kNoEpoch,
      .route = "r",
      .open_calls = {{.serial = 5, .verb = Verb::remove, .window = Duration{300}}, {.listening = false}},
      .past = {.found_nothing = true, .met_existing = true, .purged_id = ""},
      .second_look_at = WallTime{Duration{12}},
      .unsettled = {Cancellation::of_confirmed,
                    QueueEntry{7, 8, 9, WallTime{Duration{10}}, WallTime{Duration{11}}}},
      .attempt = {.posts = 2, .key = 0x7B, .looked_up = true, .evidence = Evidence::ours},
      .removal = {.finding = Removal::Finding::gone,
                  .deletion = Removal::Deletion::may_have_worked,
                  .credential = Removal::Credential::service,
                  .retries = 6,
                  .approved = true}};
  return {
      .payload = {0xAA},
      .key = Digest{0xBB},
      .progress = progress,
      .envelope = std::make_shared<const Envelope>(Envelope{"q", {{"a", "b"}}, {{"c", "d"}}, {{"e", "f"}}}),
      .body = std::make_shared<const std::string>("{}"),
      .answer = std::make_shared<const Response>(Response{201, {{"g", "h"}}, "ok"})};
}

/// With the fields that `order_with_all_records` leaves at zero.
Order order_with_every_field() {
  Order order = order_with_all_records();
  Progress& progress = order.progress;
  progress.attempt.by_search = true;
  progress.removal.borrowed = 7;
  progress.removal.sighted = true;
  progress.removal.began_after_gap = true;
  progress.removal.was_missed = true;
  progress.unsettled.queue_entry->stranger_bytes = 13;
  progress.unsettled.cancelled_in = 16;
  progress.past.suspect_payload = Digest{0xCC};
  progress.past.was_refused = true;
  progress.past.misread_answers = 15;
  progress.past.settled_by_verdict = true;
  progress.borrowing = {WallTime{Duration{14}}, true, Digest{0xFF}, WallTime{Duration{17}}};
  progress.had_unanswered_delete = true;
  progress.query_names = {Digest{0xDD}};
  progress.account = Digest{0xEE};
  return order;
}

std::string complaint_about(std::initializer_list<char> bytes) {
  try {
    Order order;
    decode_progress(std::string(bytes), order);
    return "";
  } catch (const sql::Error& error) {
    EXPECT_EQ(error.kind, sql::Error::Kind::corrupt);
    return error.what();
  }
}

TEST(Format2, OfAnOrdersRecords) {
  const Order order = order_with_all_records();
  EXPECT_EQ(to_hex(encode_progress(order)),
            "01aa000000000000000000000000000000"  // payload
            "02bb000000000000000000000000000000"  // key
            "030101020203030404"                  // progress: the counts
            "05ffffffffffffffffff01"              // epoch
            "060172"                              // route
            "07020105020203ac0204010000"          // open calls
            "080102027b0301040200"                // attempt
            "0902"                                // cancellation
            "0a0102020103010406050100"            // compensation
            "0b010702080309040a050b00"            // queue entry
            "0c010d010e000f0c"                    // what earlier attempts have left
            "0000");
  EXPECT_EQ(to_hex(encode_request(order)),
            "01010171"
            "020101016102016200"
            "030101016302016400"
            "040101016502016600"
            "0002027b7d00");
  EXPECT_EQ(to_hex(encode_answer(order)), "0101c90102010101670201680003026f6b0000");
}

TEST(Format3, OfAnOrdersNotes) {
  EXPECT_EQ(to_hex(encode_progress({.progress = order_with_every_field().progress})),
            "03010102020303040405ffffffffffffffffff0106017207020105020203ac0204010000"  // as in format 2
            "080102027b03010402050100"                                                  // attempt
            "0902"                                                                      // cancellation
            "0a01020201030104060501060707010801090100"                                  // removal
            "0b010702080309040a050b060d00"                                              // queue entry
            "0c010d010e000f0c"                        // what earlier attempts have left
            "10cc000000000000000000000000000000"      // suspect payload
            "110e1201"                                // the refused credential
            "1301"                                    // an unanswered DELETE
            "1401dd000000000000000000000000000000"    // the query's names
            "1501160f1701"                            // more of the past
            "1810"                                    // the cancellation's epoch
            "19ee000000000000000000000000000000"      // account
            "1aff0000000000000000000000000000001b11"  // grant and expiry
            "0000");
}

TEST(Format3, ReadsBackEveryField) {
  const Order order = order_with_every_field();
  Order read;
  decode_progress(encode_progress(order), read);
  decode_request(encode_request(order), read);
  decode_answer(encode_answer(order), read);
  EXPECT_EQ(std::tie(read.payload, read.key, read.progress),
            std::tie(order.payload, order.key, order.progress));
  EXPECT_EQ(std::tie(*read.envelope, *read.body, *read.answer),
            std::tie(*order.envelope, *order.body, *order.answer));
}

TEST(Format2, LeavesOutWhatIsZeroOrEmpty) {
  EXPECT_EQ(to_hex(encode_progress({})), "00");
  EXPECT_EQ(to_hex(encode_progress({.progress = {.round = 7}})), "0303070000");
}

TEST(Format2, RefusesWhatItCannotHaveWritten) {
  EXPECT_EQ(complaint_about({3, 9, 2, 0, 0}), "");
  EXPECT_EQ(complaint_about({3, 9, 3, 0, 0}), "an order's record has the value 3, which is out of range");
  EXPECT_EQ(complaint_about({3, 12, 2, 0, 0}), "an order's record has the value 2, which is out of range");
  EXPECT_EQ(complaint_about({3, 99, 1, 0, 0}), "an order's record has the unknown field 99");
  EXPECT_EQ(complaint_about({3, 1, 1, 1, 1, 0, 0}), "an order's record has the unknown field 1");
  EXPECT_EQ(complaint_about({3, 1, 1, 0}), "an order's record is cut short");
  EXPECT_EQ(complaint_about({0, 0}), "an order's record goes on after its end");
}

TEST(Format2, OfAPayloadsCanonicalForm) {
  EXPECT_EQ(std::get<std::string>(canonical_form(R"({"b": [10.50, true, null], "a": "\u0078"})")),
            "{s1:as1:xs1:b[n105e-1;tz]}");
}

// A container whose form is longer than 512 bytes stands as `#` and the BLAKE2b digest of that form.
TEST(Format2, OfALongPayloadsCanonicalForm) {
  std::string array = "[1";
  for (int n = 1; n < 2000; ++n) array += ",1";
  std::string object = R"({"k199":true)";
  for (int n = 0; n < 199; ++n) object += R"(,"k)" + std::to_string(n) + R"(":true)";
  EXPECT_EQ(to_hex(std::get<std::string>(canonical_form(R"({"b":)" + object + R"(},"a":)" + array + "]}"))),
            "7b73313a61233ae7e9343bdc03b3ad4052f3a6d7e890cbc8e51263c082c774c684c72ab6c8c273313a6223fe77f27fb8"
            "33a8aa0fa00432df4a20be30cef1faed4ca54e4943828e86e7c4f87d");

  const auto form_of = [](const std::string& start, std::size_t letters, const std::string& end) {
    return std::get<std::string>(canonical_form(start + std::string(letters, 'x') + end));
  };
  EXPECT_EQ(form_of(R"([1,")", 500, R"("])").size(), 512);
  EXPECT_EQ(form_of(R"([1,")", 501, R"("])").size(), 33);
  EXPECT_EQ(form_of(R"({"b":1,"a":")", 492, R"("})").size(), 512);
  EXPECT_EQ(form_of(R"({"b":1,"a":")", 493, R"("})").size(), 33);
}

}  // namespace
}  // namespace order_proxy::db
