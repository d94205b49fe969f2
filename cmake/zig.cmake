# A toolchain file: zig's clang builds for the CMAKE_CXX_COMPILER_TARGET that a preset names. It links its
# own C++ runtime in, and against stubs of the glibc version in the target's name, so the binary runs on
# boards far older than this machine.
find_program(ZIG zig HINTS "${CMAKE_CURRENT_LIST_DIR}/../build/tools/zig/bin" REQUIRED)
set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${CMAKE_CXX_COMPILER_TARGET}")
set(CMAKE_CXX_COMPILER "${ZIG}" c++)
set(CMAKE_CXX_FLAGS_INIT -g0)
set(CMAKE_EXE_LINKER_FLAGS_INIT -s)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF) # zig's linker lacks the option
