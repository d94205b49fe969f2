cmake_minimum_required(VERSION 3.22)
project(clserve VERSION 0.1.0 DESCRIPTION "Any OpenCL device as an HTTP service" LANGUAGES CXX)

option(CLSERVE_TESTS "Also build what the tests need" OFF)
option(CLSERVE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# The host checks the device bit for bit, so no multiply and add may be fused.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi -ffp-contract=off
                    $<$<BOOL:${CLSERVE_WERROR}>:-Werror>)
# In a unity build g++ takes each source for a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_compile_definitions(_FILE_OFFSET_BITS=64 CL_TARGET_OPENCL_VERSION=120 CL_USE_DEPRECATED_OPENCL_1_1_APIS)

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/layer.cmake)

add_layer(system core/system)
add_layer(model core/model USES system)
add_layer(formats core/formats USES model)
add_layer(protocol core/protocol USES model)
add_layer(disk core/disk USES formats)
add_layer(operands core/operands USES formats)
add_layer(reducers core/reducers USES model)
add_layer(graph core/graph USES operands reducers)
add_layer(lower core/lower USES graph)
add_layer(ops core/ops USES lower)
add_layer(custom core/custom USES ops)
add_layer(functions core/functions USES custom)
add_layer(measure core/measure USES ops)
add_layer(jobs core/jobs USES functions measure protocol disk)
add_layer(opencl core/opencl USES model)
add_layer(worker core/worker USES opencl protocol)
add_layer(server server USES jobs)

# The CPU must be an honest opponent.
set_source_files_properties(core/ops/host_loops.cpp PROPERTIES COMPILE_OPTIONS -O3)

embed_files(clserve_lower kernel_files kernels "*.cl")
embed_files(clserve_worker worker_files core/worker "*.cl")
embed_files(clserve_server web_files web "*.html" "*.css" "*.js" "*.svg")
embed_files(clserve_server openapi_files docs "openapi.json")

target_include_directories(clserve_server PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(clserve_server SYSTEM PRIVATE "${CLSERVE_HTTPLIB_INCLUDE}")
target_compile_definitions(clserve_server PRIVATE CLSERVE_VERSION="${PROJECT_VERSION}")

add_executable(clserve server/main.cpp)
target_link_libraries(clserve PRIVATE clserve_server clserve_worker)

include(cmake/packaging.cmake)

if(CLSERVE_TESTS)
  add_subdirectory(tests)
endif()
