# Each folder with a CMakeLists.txt is a library, which sees only the headers of what it links.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM lists ${CMAKE_CURRENT_LIST_FILE})
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_executable(order-proxy main.cpp)
target_compile_definitions(order-proxy PRIVATE ORDER_PROXY_VERSION="${PROJECT_VERSION}")
target_link_libraries(order-proxy PRIVATE init ledger_commands serve submit)

# The loop spends a fifth of its time in the C library's allocator. A sanitizer brings its own.
# Only mimalloc 2 will do: 3.0.1, as in Debian 13, keeps every block above 1 MiB that another thread has freed.
find_library(MIMALLOC_2 libmimalloc.so.2)
if(MIMALLOC_2 AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_sources(order-proxy PRIVATE out_of_memory.cpp)
  target_link_libraries(order-proxy PRIVATE ${MIMALLOC_2})
endif()
