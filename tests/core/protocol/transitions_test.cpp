#include <gtest/gtest.h>

#include <map>
#include <set>
#include <sstream>

#include "core/protocol/invariants.hpp"
#include "core/protocol/transitions/transition.hpp"
#include "support/files.hpp"

namespace order_proxy::protocol {
namespace {

using Edges = std::set<std::pair<std::string, std::string>>;

// An arrow from or to a group of states stands for one from or to each state in it.
Edges edges_of_diagram(const std::string& page) {
  std::map<std::string, std::vector<std::string>> groups;
  const auto states_of = [&](const std::string& name) {
    return groups.contains(name) ? groups[name] : std::vector{name};
  };
  std::istringstream lines(page.substr(page.find("stateDiagram")));
  Edges edges;
  std::string group;
  for (std::string line; std::getline(lines, line) && line != "```";) {
    std::string first;
    std::string second;
    std::string third;
    std::istringstream(line.substr(0, line.find(':'))) >> first >> second >> third;
    if (first == "state" || first == "}") {
      group = second;
    } else if (!group.empty() && second.empty()) {
      groups[group].push_back(first);
    } else if (second == "-->" && first != "[*]") {
      for (const std::string& from : states_of(first)) {
        for (const std::string& to : states_of(third)) edges.emplace(from, to);
      }
    }
  }
  return edges;
}

TEST(Transitions, AreThoseOfTheDiagramInTheRules) {
  Edges table;
  for (const std::string_view from : kNames<State>) {
    for (const std::string_view to : kNames<State>) {
      if (is_legal_move(*named<State>(from), *named<State>(to))) table.emplace(from, to);
    }
  }
  EXPECT_EQ(edges_of_diagram(test::read_file(test::in_checkout("docs/rules.md"))), table);
}

TEST(TransitionsDeathTest, AnIllegalMoveEndsTheProcess) {
  const Policy policy;
  StepBuilder step({}, {}, {.policy = policy});
  const Request request;
  const Order& order = Transition::take_up(step, request);
  EXPECT_DEATH(apply(step, order, Confirm{}), "only by a legal transition");
}

TEST(TransitionsDeathTest, SoDoesAStepThatBreaksAnInvariant) {
  const Policy policy;
  StepBuilder step({}, {}, {.policy = policy});
  const Request without_a_body;
  Transition(step, Transition::take_up(step, without_a_body)).accept(without_a_body, 0);
  EXPECT_DEATH(std::move(step).finish(), "a body is kept just for a queue entry");
}

}  // namespace
}  // namespace order_proxy::protocol
