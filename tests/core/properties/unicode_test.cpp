// A ledger stores the names of its fences, so they must not depend on the system's version of Unicode.
#include "util/text/unicode.hpp"

#include <gtest/gtest.h>

#include "util/crypto/digest.hpp"

namespace order_proxy {
namespace {

std::string every_character() {
  std::string text;
  for (char32_t code = 0; code <= 0x10FFFF; ++code) {
    if (code >= 0xD800 && code <= 0xDFFF) continue;
    const unsigned tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(std::array{0x00U, 0xC0U, 0xE0U, 0xF0U}.at(tail) | (code >> (6 * tail)));
    for (unsigned n = tail; n-- > 0;) text += static_cast<char>(0x80U | ((code >> (6 * n)) & 0x3FU));
  }
  return text;
}

// The digest is of what 0.2.0 makes with utf8proc 2.8, which has Unicode 15.0.
TEST(Folding, OfEveryCharacterIsThatOfReleasedLedgers) {
  EXPECT_EQ(to_hex(bytes_of(plain_digest(folded(every_character())))), "2964dd8c0534704b74f554e3a404bb18");
}

// Unicode 16 and 17 have added these: a capital letter, an accent, an outlined A, and another capital letter.
TEST(Folding, LeavesNewerCharactersAlone) {
  EXPECT_EQ(folded("É\uA7CB\u0897\U0001CCD6\U00016EA0"), "e\uA7CB\u0897\U0001CCD6\U00016EA0");
}

}  // namespace
}  // namespace order_proxy
