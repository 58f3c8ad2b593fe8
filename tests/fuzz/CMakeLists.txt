# Every build compiles the targets, so that they keep up with the parsers. scripts/fuzz links and runs them.
set(CMAKE_UNITY_BUILD OFF)
set(targets answers json request settings_and_records xml_and_forms)
list(TRANSFORM targets APPEND .cpp OUTPUT_VARIABLE sources)
add_library(fuzz_targets OBJECT ${sources})
target_link_libraries(fuzz_targets PRIVATE consumer_api db legacy protocol)
target_compile_options(fuzz_targets PRIVATE -O0)

if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer")
  return()
endif()

target_compile_options(util PRIVATE -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/ubsan.ignore)

foreach(target IN LISTS targets)
  add_executable(fuzz_${target} ${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE consumer_api db legacy protocol -fsanitize=fuzzer)
endforeach()
