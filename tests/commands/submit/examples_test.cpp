// The loops in docs/consumers.md, run as they are printed.
#include "support/docs.hpp"
#include "support/tokens.hpp"

namespace order_proxy::test {
namespace {

class ConsumerExample : public TokenRig {
 protected:
  void try_out(const std::string& language, const Words& interpreter) {
    const Command example{.words = interpreter,
                          .environment = {{"PROXY", proxy.url()}, {"TOKEN_FILE", rotate_token()}},
                          .input = code_block("docs/consumers.md", language)};
    proxy.reloadable().set(verifying()).start();
    legacy.script("POST", "PO-1234", {.refuse = 422});
    EXPECT_EQ(run(example).status, 1);

    proxy.reload({{"deadline", "2s"}, {"settle", "2s"}});
    legacy.script("POST", "PO-1234", {.refuse = 429});
    legacy.script("POST", "PO-1234", {.status = 500});
    legacy.script("POST", "PO-1234", {.after = kHeld});
    Process process(example);
    ASSERT_TRUE(arrives("POST", "PO-1234", 4));
    proxy.kill();
    rotate_token();
    proxy.start();
    const Output output = process.wait();
    EXPECT_EQ(output.status, 0) << output;
    EXPECT_EQ(Json::parse(output.out)["id"].text(), legacy.id_of("PO-1234"));
  }
};

TEST_F(ConsumerExample, InCurl) {
  try_out("sh", {"sh"});
}

TEST_F(ConsumerExample, InPython) {
  try_out("python", {"python3"});
}

TEST_F(ConsumerExample, InNode) {
  try_out("js", {"node", "--input-type=module"});
}

}  // namespace
}  // namespace order_proxy::test
