component(simulation
  SOURCES cluster.cpp consumers.cpp history.cpp judge_answers.cpp judge_calls.cpp judge_ledger.cpp
          ledger_model.cpp legacy_model.cpp operator.cpp order_book.cpp plan.cpp simulation.cpp world.cpp
  PRIVATE coordinator db legacy)

add_executable(simulate main.cpp)
target_link_libraries(simulate PRIVATE simulation fmt::fmt)

suite(simulation SOURCES simulation_test.cpp LINK simulation TIMEOUT 600 OPTIMISED)
