# Sets CLSERVE_HTTPLIB_INCLUDE to a folder that holds cpp-httplib's header.
#
# Debian's packages are never used: they run the unread body of a refused request as a second request,
# and let compressed bodies past the size limit. The version is exact because of server/http/httplib_bridge.hpp.
set(HTTPLIB_DIR "$ENV{HTTPLIB_DIR}" CACHE PATH "A folder with httplib.h, to build without fetching it")
set(httplib_version 0.43.2)
set(httplib_sha256 659313d571e952d63ad57a406868df7321fe0668593c43fc601427391a82bd78)

if(HTTPLIB_DIR)
  set(CLSERVE_HTTPLIB_INCLUDE "${HTTPLIB_DIR}")
  if(EXISTS "${HTTPLIB_DIR}/httplib.h")
    file(STRINGS "${HTTPLIB_DIR}/httplib.h" found REGEX "^#define CPPHTTPLIB_VERSION \"")
    string(REGEX MATCH "[0-9.]+" found "${found}")
  endif()
  if(NOT found VERSION_EQUAL httplib_version)
    message(FATAL_ERROR "HTTPLIB_DIR (${HTTPLIB_DIR}) must hold httplib.h ${httplib_version}.")
  endif()
  return()
endif()

set(prefix "${PROJECT_SOURCE_DIR}/build/httplib-${httplib_version}")
set(CLSERVE_HTTPLIB_INCLUDE "${prefix}/include")
set(header "${CLSERVE_HTTPLIB_INCLUDE}/httplib.h")

find_program(MICROMAMBA micromamba)
if(MICROMAMBA AND NOT EXISTS "${header}")
  message(STATUS "Fetching cpp-httplib ${httplib_version} from conda-forge")
  file(REMOVE_RECURSE "${prefix}")
  execute_process(COMMAND "${MICROMAMBA}" create --yes --quiet --no-deps --prefix "${prefix}"
                          --channel conda-forge "cpp-httplib=${httplib_version}")
endif()
if(NOT EXISTS "${header}")
  message(STATUS "Fetching cpp-httplib ${httplib_version} from its release")
  file(DOWNLOAD "https://raw.githubusercontent.com/yhirose/cpp-httplib/v${httplib_version}/httplib.h"
       "${header}" TLS_VERIFY ON INACTIVITY_TIMEOUT 30 STATUS download)
endif()

file(SHA256 "${header}" found)
if(NOT found STREQUAL httplib_sha256)
  file(REMOVE "${header}")
  message(FATAL_ERROR "Could not fetch a true copy of cpp-httplib ${httplib_version} (${download}). "
                      "Put its httplib.h in a folder, and set HTTPLIB_DIR to that folder.")
endif()
