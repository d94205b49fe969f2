# embed_files(TARGET FUNCTION FOLDER GLOB...) compiles FOLDER's files into TARGET, as
# `std::span<const EmbeddedFile> clserve::FUNCTION()`. At build time this file runs again as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(name IN LISTS NAMES)
    file(READ "${FOLDER}/${name}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND entries "    {\"${name}\", \"${bytes}\"sv},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "#include \"system/embedded.hpp\"
namespace clserve {
std::span<const EmbeddedFile> ${FUNCTION}() {
  using namespace std::literals;
  static const std::initializer_list<EmbeddedFile> files = {\n${entries}  };
  return files;
}
}\n")
  return()
endif()

function(embed_files target function folder)
  set(folder "${PROJECT_SOURCE_DIR}/${folder}")
  list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE globs)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${folder}" ${globs})
  list(TRANSFORM names PREPEND "${folder}/" OUTPUT_VARIABLE paths)
  set(output "${PROJECT_BINARY_DIR}/embedded/${function}.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DNAMES=${names}" "-DFUNCTION=${function}"
            "-DOUTPUT=${output}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${paths} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
  set_source_files_properties("${output}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
