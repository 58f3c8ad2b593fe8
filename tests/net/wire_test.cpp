#include "net/server/wire.hpp"

#include <gtest/gtest.h>

namespace order_proxy {
namespace {

TEST(RequestReader, TakesAChunkedBodyByteByByte) {
  for (const std::string chunks :
       {"0\r\n\r\n", "1\r\na\r\n0\r\n\r\n", "1;x\r\na\r\n0;y\r\nTrailer: z\r\n\r\n"}) {
    RequestReader reader(100);
    std::string bytes;
    for (const char byte : "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks) {
      bytes += byte;
      ASSERT_FALSE(reader.read(bytes));
    }
    EXPECT_TRUE(reader.is_done());
    EXPECT_EQ(reader.body, chunks.starts_with('1') ? "a" : "");
  }
}

}  // namespace
}  // namespace order_proxy
