// mimalloc's `new` aborts without a word where the standard one would throw. This says why.
#include <mimalloc.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace {

void on_allocator_error(int error, void* /*context*/) {
  if (error != ENOMEM) return;
  std::fputs("order-proxy: out of memory. The ledger is intact: give the process more, and run it again\n",
             stderr);
  std::_Exit(2);
}

[[maybe_unused]] const bool kIsRegistered = (mi_register_error(on_allocator_error, nullptr), true);

}  // namespace
