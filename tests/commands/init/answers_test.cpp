// The answers that `init` describes: misses, errors in a 200, invalid orders and wrong credentials.
#include "fixture.hpp"

namespace order_proxy::test {
namespace {

TEST_F(Init, LearnsAMissThatIsA204) {
  start({"query", "miss-204"});
  expect_settings({R"({ status = 204, means = "absent" })", R"(lookup-items = "/orders")"});
}

TEST_F(Init, LearnsAMissThatLeavesTheListOut) {
  start({"query", "miss-empty"});
  expect_settings({R"({ status = 200, equals = "{}", means = "absent" })"});
}

TEST_F(Init, LearnsAMissThatOnlyCountsNothing) {
  start({"query", "miss-zero"});
  expect_settings({R"({ status = 200, body = { "/total" = 0 }, means = "absent" })"});
}

TEST_F(Init, ReportsItsBestGuessAndQuotesTheAnswerOnOneLine) {
  start({"query", "miss-500"});
  const Output output = init();
  EXPECT_TRUE(
      ends(output, 1, "The best guess was " + url() + "?orderRef={reference}. It finds one test order"));
  EXPECT_TRUE(contains(output.err, R"(It says: { "error": "nothing matches" })"));
  EXPECT_EQ(state()["left"].dump(), "[]");
}

TEST_F(Init, DoesNotTakeAnErrorInA200ForAnOrder) {
  start({"query", "error-in-200"});
  sample = R"({"orderRef": "PO-1", "quantity": "many"})";
  for (const Words& more : {Words{}, Words{"--no-lookup"}}) {
    const Output output = init(more);
    EXPECT_TRUE(ends(output, 1, R"(answers 200 with an error: { "error": "quantity must be a number" })"));
    EXPECT_EQ(output.err.find("ok    create"), std::string::npos) << output;
    EXPECT_TRUE(contains(output.err, state()["posted"].items().back().text() + " may still be"));
  }
}

TEST_F(Init, DescribesAnInvalidOrderAndAWrongKeyThatGetA200) {
  start({"query", "error-in-200", "checks-key"});
  const std::string invalid = R"({ status = 200, contains = "\"error\":", means = "rejected" })";
  const std::string wrong_key =
      R"({ status = 200, body = { "/error" = "unknown key" }, means = "unauthorized" })";
  const std::string toml = expect_settings({invalid, wrong_key, R"(legacy-id = "none")"});
  EXPECT_LT(toml.find(wrong_key), toml.find(invalid));
  for (const char* table : {"\n[lookup]", "\n[delete]"})
    EXPECT_TRUE(contains(toml.substr(toml.find(table)), wrong_key));
  EXPECT_TRUE(contains(check(without(toml, invalid)).out, "Add " + invalid + " to answers in [create]."));
}

TEST_F(Init, NamesAnOrderThatCameWithAnErrorIfThereIsNoLookup) {
  start({"saves-invalid"});
  expect_failure("See at the legacy whether one was made", 1, {"--no-lookup"});
}

TEST_F(Init, NamesAnOrderThatCameWithAnErrorIfItsLookupFails) {
  start({"query", "saves-invalid"});
  expect_failure("See at the legacy whether one was made", 1);
}

TEST_F(Init, DescribesAnErrorWithoutAnIdThoughThereIsNoLookup) {
  start({"always-200"});
  expect_settings({R"({ status = 200, body = { "/success" = false }, means = "rejected" })"},
                  {"--no-lookup"});
}

TEST_F(Init, TakesNoEchoOfItsNonsenseForARefusal) {
  start({"by-reference", "echoes-title"});
  sample = R"({"orderRef": "PO-1", "title": "Socks"})";
  EXPECT_EQ(expect_settings({}, {"--no-lookup"}).find("rejected"), std::string::npos);
}

TEST_F(Init, NamesATestOrderWithMore202sThanOrders) {
  start({"query", "queues"});
  const Output output = init();
  Words posted;
  for (const Json& order : state()["posted"].items()) posted.push_back(order.text());
  const auto racer = std::ranges::find_if(
      posted, [&](const std::string& one) { return std::ranges::count(posted, one) == 8; });
  ASSERT_NE(racer, posted.end()) << output;
  EXPECT_TRUE(contains(output.err, *racer + " may still be"));
  EXPECT_EQ(output.err.find(posted.front() + " may still be"), std::string::npos) << output;
}

TEST_F(Init, NeedsNoAnswersWhereTheStatusesAreTrue) {
  start({"query", "checks-key"});
  const Output output = init();
  EXPECT_TRUE(ends(output, 0, "wrong key      401"));
  EXPECT_TRUE(contains(output.err, "invalid order  400"));
  EXPECT_EQ(output.out.find("answers = ["), std::string::npos);
}

}  // namespace
}  // namespace order_proxy::test
