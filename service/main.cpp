#include "commands/cli/command.hpp"
#include "commands/init/commands.hpp"
#include "commands/ledger/ledger_commands.hpp"
#include "commands/serve/serve.hpp"
#include "commands/submit/command.hpp"

int main(int argc, char** argv) {
  using namespace order_proxy;
  Command program("order-proxy", "Makes a slow order API safe to retry.", ORDER_PROXY_VERSION);
  add_init_commands(program);
  add_serve_command(program);
  add_submit_command(program);
  add_ledger_commands(program);
  return program.main(argc, argv);
}
