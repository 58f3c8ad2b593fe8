#include <fmt/core.h>

#include <string>
#include <vector>

#include "core/simulation/simulation.hpp"

namespace {

using order_proxy::simulation::Report;
using order_proxy::simulation::run;

int replay(std::uint64_t seed) {
  std::string timeline;
  const Report report = run(seed, &timeline);
  fmt::print("{}", timeline);
  return report.violation.empty() ? 0 : 1;
}

/// Equal hashes before and after a change show that it has altered no call, answer or event of these runs.
int hash_timelines(std::uint64_t first_seed, std::uint64_t seeds) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
  for (std::uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    std::string timeline;
    run(seed, &timeline);
    for (const unsigned char byte : timeline) hash = (hash ^ byte) * 0x100000001B3;
  }
  fmt::print("{:016x}\n", hash);
  return 0;
}

int sweep(std::uint64_t first_seed, std::int64_t orders) {
  Report total;
  std::uint64_t seed = first_seed;
  for (; total.orders < orders; ++seed) {
    const Report report = run(seed);
    if (!report.violation.empty()) {
      fmt::print("seed {}: {}\n", seed, report.violation);
      return 1;
    }
    total.orders += report.orders;
    total.requests += report.requests;
    total.commits += report.commits;
  }
  fmt::print("seeds {} to {}: {} orders, {} requests, {} commits, no promise broken\n", first_seed, seed - 1,
             total.orders, total.requests, total.commits);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto is_number = [&](std::size_t n) {
    return !words[n].empty() && words[n].size() < 19 &&
           words[n].find_first_not_of("0123456789") == std::string::npos;
  };
  if (words.size() == 2 && words[0] == "replay" && is_number(1)) return replay(std::stoull(words[1]));
  if (words.size() == 3 && words[0] == "sweep" && is_number(1) && is_number(2)) {
    return sweep(std::stoull(words[1]), std::stoll(words[2]));
  }
  if (words.size() == 3 && words[0] == "hash" && is_number(1) && is_number(2)) {
    return hash_timelines(std::stoull(words[1]), std::stoull(words[2]));
  }
  fmt::print(stderr,
             "usage: simulate sweep FIRST_SEED ORDERS   stops at the first broken promise\n"
             "       simulate replay SEED               prints the timeline of one run\n"
             "       simulate hash FIRST_SEED SEEDS     prints one hash of all their timelines\n");
  return 2;
}
