file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE clserve_server clserve_worker)
target_compile_options(unit_tests PRIVATE -O0) # Catch2's macros are slow to optimise.
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

find_package(Catch2 REQUIRED)
target_link_libraries(unit_tests PRIVATE Catch2::Catch2)

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
add_library(test_driver MODULE ${driver_sources})
target_include_directories(test_driver PRIVATE "${PROJECT_SOURCE_DIR}/core")
target_link_libraries(test_driver PRIVATE clserve_dependencies)
target_compile_definitions(test_driver PRIVATE CL_USE_DEPRECATED_OPENCL_1_1_APIS)

add_library(disk_recorder MODULE tools/disk_recorder.cpp)
target_link_libraries(disk_recorder PRIVATE ${CMAKE_DL_LIBS})

foreach(tool bare_opencl replay)
  add_executable(${tool} bench/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE clserve_opencl)
endforeach()

add_executable(interpret tools/interpret.cpp)
target_link_libraries(interpret PRIVATE clserve_server)

if(CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  target_sources(clserve PRIVATE sanitizers/leaks_at_exit.cpp)
  target_link_options(clserve PRIVATE LINKER:--wrap=_exit)
endif()

add_subdirectory(fuzz EXCLUDE_FROM_ALL)
