// Which tokens and client keys make the same grant, and the same account.
#include <gtest/gtest.h>

#include "api/consumer/reading.hpp"
#include "support/tokens.hpp"
#include "util/crypto/digest.hpp"

namespace order_proxy {
namespace {

Request read_with(const std::string& claims, Headers headers = {}, const std::string& consumer = "acme") {
  headers.push_back({"Authorization", test::Token{.claims = claims}.bearer()});
  const Jwt jwt = Jwt::parse(bearer_token(headers)).value();
  Request request;
  read_bearer({{consumer}, jwt.rights(), jwt.time("exp").value()}, headers,
              {.config = std::make_shared<const Config>(), .secret_digest = plain_digest}, request);
  return request;
}

TEST(Grant, IsTheConsumerItsRightsAsSetsAndItsOtherKeys) {
  const std::string rights = R"("scope":"read write","roles":["a b","c"])";
  const Request usual = read_with(rights);
  ASSERT_TRUE(usual.grant && usual.account && usual.token_expires_at);
  EXPECT_EQ(read_with(R"("roles":["c","a b","c"],"scope":["write","read"],"iat":1)", {{"Via", "1"}}).grant,
            usual.grant);

  for (const std::string& other : std::vector<std::string>{
           R"("scope":"read","roles":["a b","c"])", R"("scp":"read write","roles":["a b","c"])",
           R"("scope":"read write","roles":["a","b","c"])", rights + R"(,"permissions":{"orders":1})"}) {
    EXPECT_NE(read_with(other).grant, usual.grant) << other;
    EXPECT_EQ(read_with(other).account, usual.account) << other;
  }
  EXPECT_NE(read_with(rights, {}, "globex").grant, usual.grant);

  const Request keyed = read_with(rights, {{"X-Api-Key", "berlin"}});
  EXPECT_NE(keyed.grant, usual.grant);
  EXPECT_EQ(read_with(rights, {{"x-api-key", "berlin"}}).account, keyed.account);
  EXPECT_NE(read_with(rights, {{"X-Api-Key", "paris"}}).account, keyed.account);
}

}  // namespace
}  // namespace order_proxy
