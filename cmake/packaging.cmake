# What `cmake --install` installs, and the .deb and the tarball that `cpack` makes of it.
include(GNUInstallDirs)

set(manual "${PROJECT_BINARY_DIR}/clserve.1.gz")
file(ARCHIVE_CREATE OUTPUT "${manual}" PATHS "${PROJECT_SOURCE_DIR}/docs/clserve.1" FORMAT raw COMPRESSION GZip
     COMPRESSION_LEVEL 9)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS docs/clserve.1)

install(TARGETS clserve)
install(FILES "${manual}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES config/clserve.service DESTINATION lib/systemd/system)
install(FILES config/clserve.toml TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

# The libraries are compiled in, so their notices go with the binary.
set(notices "${CMAKE_INSTALL_DOCDIR}/third-party")
get_property(packages GLOBAL PROPERTY CLSERVE_HEADER_PACKAGES)
foreach(package IN LISTS packages)
  file(REAL_PATH "/usr/share/doc/${package}/copyright" notice)
  install(FILES "${notice}" DESTINATION "${notices}" RENAME "${package}" OPTIONAL)
endforeach()
file(STRINGS "${CLSERVE_HTTPLIB_INCLUDE}/httplib.h" notice REGEX "^//  (Copyright|MIT)")
list(JOIN notice "\n" notice)
file(WRITE "${PROJECT_BINARY_DIR}/cpp-httplib" "${notice}\n")
install(FILES "${PROJECT_BINARY_DIR}/cpp-httplib" DESTINATION "${notices}")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The clserve maintainers <maintainers@users.noreply.clserve.example>")
set(CPACK_PACKAGE_DESCRIPTION "clserve runs built-in array operations and users' own OpenCL kernels on this
machine's GPUs and CPUs, through a JSON API and a dashboard.")
set(CPACK_PACKAGE_FILE_NAME "clserve-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1, pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS oclgrind)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/config/debian/*")
if(CMAKE_CROSSCOMPILING)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE "${CLSERVE_DEBIAN_ARCHITECTURE}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.17)")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_STRIP_FILES ON)
endif()
include(CPack)
