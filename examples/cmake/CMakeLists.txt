# An out-of-tree LLVM project with a lit suite. Nothing in it names warpcheck: docs/lit.md has the flag.
cmake_minimum_required(VERSION 3.20)
project(kernels LANGUAGES C CXX)

find_package(LLVM REQUIRED CONFIG)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
list(APPEND CMAKE_MODULE_PATH "${LLVM_CMAKE_DIR}")
include(AddLLVM)

set(LLVM_LIT_ARGS "-sv" CACHE STRING "Options for lit")
configure_lit_site_cfg(
  "${CMAKE_CURRENT_SOURCE_DIR}/test/lit.site.cfg.py.in"
  "${CMAKE_CURRENT_BINARY_DIR}/test/lit.site.cfg.py"
  MAIN_CONFIG "${CMAKE_CURRENT_SOURCE_DIR}/test/lit.cfg.py")
add_lit_testsuite(check-kernels "Running the kernel tests" "${CMAKE_CURRENT_BINARY_DIR}/test")
