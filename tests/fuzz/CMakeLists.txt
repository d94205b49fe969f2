# Only the `fuzz` preset can link this. Elsewhere it is there for clang-tidy.

# Of the outer layers, only what the targets reach: cpp-httplib alone would double the build's time.
function(add_fuzzed_part name)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC clserve_functions clserve_disk clserve_measure clserve_protocol)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_fuzzed_part(fuzzed_server server/decode/*.cpp server/decode/fields/*.cpp server/decode/kernel/*.cpp
                server/encode/*.cpp server/http/form.cpp
                server/http/body.cpp server/http/connection.cpp server/http/head.cpp server/settings/machine.cpp
                server/http/conditions.cpp server/access/keyring.cpp server/settings/parse.cpp)
# Without supervision/child.cpp, which damaged_worker.cpp stands in for.
add_fuzzed_part(fuzzed_core core/jobs/doctor/sandbox_finding.cpp core/jobs/stored/array_store.cpp core/jobs/running/bind.cpp
                core/jobs/running/blame.cpp core/jobs/devices/device.cpp core/jobs/devices/device_lease.cpp core/jobs/job.cpp
                core/jobs/running/job_session.cpp core/jobs/devices/job_queue.cpp core/jobs/stored/store_order.cpp
                core/jobs/redaction.cpp core/jobs/supervision/[adgsw]*.cpp core/jobs/devices/worker_slot.cpp)

file(GLOB fuzzer_sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer ${fuzzer_sources})
target_link_libraries(fuzzer PRIVATE fuzzed_server fuzzed_core)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer")
  # The fuzzer is to explore the product, not these files or fmt.
  target_compile_options(fuzzer PRIVATE -fno-sanitize=fuzzer-no-link)
  target_compile_options(clserve_system PRIVATE -fno-sanitize=fuzzer-no-link)
endif()
