// The references of canaries, and what `init` learns from them.
#include "fixture.hpp"

namespace order_proxy::test {
namespace {

TEST_F(Init, GivesTestOrdersTheSamplesShapeOnceTheLookupHasFoundOne) {
  start({"query"});
  sample = R"({"orderRef": "po-123456"})";
  expect_settings({});
  const std::vector<Json> posted = state()["posted"].items();
  EXPECT_EQ(posted.at(0).text().size(), 12);
  const std::string third = posted.at(2).text();
  EXPECT_TRUE(third.starts_with("po-") && third.size() == 9 && third != "po-123456") << third;
}

TEST_F(Init, PutsNoSignIntoAShortReference) {
  start({"query", "six-digits"});
  sample = R"({"orderRef": "po-123456"})";
  canaries = {"po-000001", "po-000002"};
  expect_settings({});
  for (const Json& posted : state()["posted"].items()) {
    const std::string text = posted.text();
    EXPECT_TRUE(text.size() >= 12 || text.find_first_not_of("0123456789", 3) == std::string::npos) << text;
  }
}

TEST_F(Init, OverwritesNoRealOrderWhereReferencesAreFewAndMostlyTaken) {
  start({"query", "two-digits", "crowded", "overwrites"});
  sample = R"({"orderRef": 99})";
  canaries = {"97", "98"};
  expect_settings({"\naccepts-duplicates = true\n"});
}

TEST_F(Init, TrustsNoMissOfALookupThatHasFoundNothing) {
  start({"query", "two-digits", "crowded", "overwrites"});
  sample = R"({"orderRef": 99})";
  expect_failure("choose two with --canary", 0, {"--lookup-url", url() + "s/{reference}"});
  expect_failure("Choose two unused ones", 0, {"--reference-length", "2"});
  for (const Json& posted : state()["posted"].items()) EXPECT_GT(posted.text().size(), 2);
}

TEST_F(Init, PlacesNoShortReferenceThatNoLookupShowsToBeFree) {
  start({"two-digits", "crowded", "overwrites"});
  sample = R"({"orderRef": 99})";
  expect_failure("choose two with --canary", 0, {"--no-lookup"});
  for (const Json& posted : state()["posted"].items()) EXPECT_GT(posted.text().size(), 2);
}

TEST_F(Init, FindsALegacyThatSavesInLowerCase) {
  start({"query", "lower-case"});
  for (const char* order : {R"({"orderRef": "PO-1"})", R"({"orderRef": "po-1"})", R"({"orderRef": "17"})"}) {
    sample = order;
    const std::string toml = expect_settings({"\ncase = \"lower\"\n"});
    EXPECT_TRUE(ends(check(without(toml, "case =")), 1, R"(Set case = "lower" in [lookup].)"));
    EXPECT_EQ(state()["left"].dump(), "[]");
  }
}

TEST_F(Init, FindsLowerCaseWithoutALookup) {
  start({"by-reference", "lower-case"});
  expect_settings({"\ncase = \"lower\"\n"}, {"--no-lookup"});
}

TEST_F(Init, FindsAFilterThatEscapesByBackslash) {
  start({"backslash"});
  const std::string toml =
      expect_settings({"\nescape = \"backslash\"\n", R"(reference-characters = "-_,;|\\")"});
  EXPECT_TRUE(ends(check(without(toml, "escape =")), 1, R"(Set escape = "backslash" in [lookup].)"));
}

TEST_F(Init, TrustsASearchWithTheSeparatorsThatItHandles) {
  start({"query", "splits-commas"});
  sample = R"({"orderRef": "17"})";
  const std::string toml =
      expect_settings({R"(reference-characters = "-_;|\\")", R"(A reference with "," is out of reach)"});
  EXPECT_TRUE(ends(check(without(toml, "reference-characters =")), 0, "will be stuck"));
  EXPECT_TRUE(
      ends(check(toml, {"--reference-characters", "-_,"}), 1, "Take it out of --reference-characters"));
}

TEST_F(Init, RefusesASearchThatMissesASignWhichNoSettingExcludes) {
  start({"query", "drops-pluses"});
  expect_failure(R"(A reference with "+" is out of reach)", 0);
}

TEST_F(Init, CopesWithASampleWhoseOwnSignsTheRouterMishandles) {
  start({"by-reference", "cuts-at-dots", "refuses-slashes"});
  sample = R"({"orderRef": "SO/2026/17.1"})";
  expect_settings({R"(Warning: A reference with "/" is out)"});
}

TEST_F(Init, KeepsTheSamplesPunctuationInEveryReference) {
  start({"by-reference", "zones"});
  sample = R"({"orderRef": "shop123456.example."})";
  const std::string toml =
      expect_settings({"lookup-url = \"" + url() + "/{reference}\"", R"(reference-characters = "-_.")",
                       "reference-length = 78\n", "if its last word", "Warning: A reference with any of"});
  EXPECT_EQ(toml.find("Warning:"), toml.rfind("Warning:")) << toml;
  canaries = {"one.example.", "two.example."};
  EXPECT_TRUE(ends(check(toml), 0, "a reference in mixed case is reached"));
  for (const Json& posted : state()["posted"].items())
    EXPECT_TRUE(posted.text().ends_with('.')) << posted.text();
}

TEST_F(Init, AsksASearchForAFreeReferenceWithTheSamplesPunctuation) {
  start({"query", "zones"});
  sample = R"({"orderRef": "shop123456.example."})";
  canaries = {"one.example.", "two.example."};
  expect_settings({"?orderRef={reference}\""});
}

TEST_F(Init, KeepsSignsThatTheLegacyNeedsThoughItsPathsTakeOnlyIds) {
  start({"query", "needs-slash", "refuses-slashes"});
  sample = R"({"orderRef": "SO/17"})";
  expect_settings({"/orders/{id}\""});
}

TEST_F(Init, ReachesNoRealOrderWhereAReferenceIsCutOrSplitAtTheSamplesSign) {
  start({"query", "splits-commas", "by-reference", "cuts-at-dots", "crowded"});
  for (const char* order : {R"({"orderRef": "17.18"})", R"({"orderRef": "17,18"})"}) {
    sample = order;
    EXPECT_TRUE(ends(init({"--no-lookup", "--delete-url", url() + "/{reference}"}),
                     sample.find('.') != std::string::npos ? 1 : 0, "--reference-characters"));
  }
  for (const Json& posted : state()["posted"].items()) {
    const std::string text = posted.text();
    EXPECT_GE(text.find_first_of(".,"), 9) << text;
    EXPECT_EQ(text.find(",18"), std::string::npos) << text;
  }
}

TEST_F(Init, LooksBeforeItDeletesAReferenceThatStartsWithASign) {
  start({"by-reference", "cuts-at-dots", "empty-reference", "needs-dot"});
  sample = R"({"orderRef": ".17"})";
  expect_failure("no DELETE was sent", 2, {"--no-lookup", "--delete-url", url() + "/{reference}"});
}

TEST_F(Init, TrustsTheSignsOfAChosenReferenceThatItFoundAndDeleted) {
  start({"by-reference", "six-digits"});
  sample = R"({"orderRef": "po-123456"})";
  canaries = {"po-000001", "po-000002"};
  const Output output = init();
  EXPECT_TRUE(ends(output, 0, "reference-characters = \"-\"\n"));
  EXPECT_TRUE(contains(output.err, "the legacy did not take Po-"));
}

TEST_F(Init, NamesADigitWhereNoSignIsSafe) {
  start({"by-reference", "refuses-dashes"});
  sample = R"({"orderRef": "A1"})";
  expect_settings({"No punctuation was seen to work", "reference-characters = \"0\"\n"});
}

TEST_F(Init, FindsASearchByPartThoughItInsistsOnAFinalSign) {
  start({"query", "substring", "zones"});
  sample = R"({"orderRef": "shop123456.example."})";
  expect_failure("Asked for \"hop9", 0);
}

TEST_F(Init, AdvisesNoTotalForALookupThatAnswersWithOneRecord) {
  start({"by-reference", "by-prefix"});
  Words more = given("[lookup]\ntotal = 'unpaged'");
  more.insert(more.end(), {"--lookup-url", url() + "/{reference}"});
  const Output output = init(more);
  EXPECT_TRUE(ends(output, 1, "Its answer is no list"));
  EXPECT_EQ(output.err.find("unpaged"), std::string::npos) << output;
}

TEST_F(Init, DoesNotCallAGivenLookupAGuess) {
  start({"query", "miss-500"});
  const std::string lookup = url() + "?orderRef={reference}";
  expect_failure("The --lookup-url is " + lookup, 0, {"--lookup-url", lookup});
}

TEST_F(Init, DoesNotTrustARouterThatRoundsLongNumbers) {
  start({"by-reference", "rounds"});
  sample = R"({"orderRef": "9876543210987654"})";
  const std::string toml = expect_settings({"Warning: A reference of 16 digits or more is out of reach"});
  EXPECT_EQ(toml.find(R"("any")"), std::string::npos);
  EXPECT_TRUE(ends(check(toml, {"--reference-characters", "any"}), 1, "in place of 'any'"));
}

TEST_F(Init, TrustsARouterThatKeepsLongNumbers) {
  start({"by-reference"});
  sample = R"({"orderRef": "9876543210987654"})";
  expect_settings({R"(reference-characters = "any")"});
}

}  // namespace
}  // namespace order_proxy::test
