# Every library is header-only, so the binary needs nothing but libc and the C++ runtime.
find_package(Threads REQUIRED)
add_library(clserve_dependencies INTERFACE)
target_link_libraries(clserve_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

function(require_header header package)
  string(MAKE_C_IDENTIFIER "CLSERVE_INCLUDE_${package}" folder)
  # Headers fit every target, so a cross build takes this machine's too.
  find_path(${folder} ${header} PATHS /usr/local/include /usr/include NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ${folder})
    message(FATAL_ERROR "${header} is missing. Install ${package}, or run scripts/run, which does. "
                        "Where there is no such package, add the folder that holds it to CMAKE_INCLUDE_PATH.")
  endif()
  set_property(GLOBAL APPEND PROPERTY CLSERVE_HEADER_PACKAGES ${package})
  set(found "${${folder}}")
  if(CMAKE_CROSSCOMPILING) # This machine's libc is in the same folder, and must stay out of sight.
    string(REGEX MATCH "^[^/]+" library "${header}")
    set(found "${PROJECT_BINARY_DIR}/include")
    file(MAKE_DIRECTORY "${found}")
    file(CREATE_LINK "${${folder}}/${library}" "${found}/${library}" SYMBOLIC)
  endif()
  target_include_directories(clserve_dependencies SYSTEM INTERFACE "${found}")
endfunction()

require_header(CL/cl.h opencl-c-headers)
require_header(CLI/CLI.hpp libcli11-dev)
require_header(fast_float/fast_float.h libfast-float-dev)
require_header(fmt/core.h libfmt-dev)
require_header(nlohmann/json.hpp nlohmann-json3-dev)
require_header(stb/stb_image_write.h libstb-dev)
require_header(toml++/toml.h libtomlplusplus-dev)
require_header(xxhash.h libxxhash-dev)

# Termux keeps in libraries of their own what elsewhere is part of libc.
include(CheckCXXSourceCompiles)
function(require_function name header library)
  # Linked, since GNU's iconv.h makes the name a macro, which would satisfy check_cxx_symbol_exists.
  check_cxx_source_compiles("#include <${header}>\nauto* volatile used = &${name};\nint main() { return !used; }"
                            CLSERVE_LIBC_HAS_${name})
  if(CLSERVE_LIBC_HAS_${name})
    return()
  endif()
  find_library(CLSERVE_LIBRARY_${name} ${library})
  if(NOT CLSERVE_LIBRARY_${name})
    message(FATAL_ERROR "This system's libc has no ${name}. Install lib${library}.")
  endif()
  target_link_libraries(clserve_dependencies INTERFACE "${CLSERVE_LIBRARY_${name}}")
endfunction()

require_function(iconv_open iconv.h iconv)
require_function(posix_spawn spawn.h android-spawn)

include("${CMAKE_CURRENT_LIST_DIR}/httplib.cmake")
