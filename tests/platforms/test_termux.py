"""The build's dependencies on a system like Termux, which has iconv and posix_spawn outside libc."""

import subprocess

from harness import ROOT
from tools import run

STAND_INS = {"iconv": ("iconv.h", "iconv_open"), "android-spawn": ("spawn.h", "posix_spawn")}
PROJECT = f"""
cmake_minimum_required(VERSION 3.22)
project(user CXX)
include("{ROOT}/cmake/dependencies.cmake")
add_executable(user user.cpp)
target_link_libraries(user clserve_dependencies)
"""


def test_functions_outside_libc_are_linked_from_their_libraries(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "user.cpp").write_text(
        "#include <iconv.h>\n#include <spawn.h>\nint main() { return iconv_open() + posix_spawn() - 2; }"
    )
    (tmp_path / "httplib.h").write_text('#define CPPHTTPLIB_VERSION "0.43.2"\n')
    for header, function in STAND_INS.values():
        (tmp_path / header).write_text(f"#define {function} own_{function}\nint {function}();\n")
    configure = ["cmake", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "build"]
    configure += [f"-DCMAKE_CXX_FLAGS=-I{tmp_path}", f"-DCMAKE_LIBRARY_PATH={tmp_path}"]
    configure += [f"-DHTTPLIB_DIR={tmp_path}"]

    for library, (header, function) in STAND_INS.items():
        refused = subprocess.run(configure, capture_output=True, text=True)
        assert f"Install lib{library}." in refused.stderr
        source = f'#include "{header}"\nint {function}() {{ return 1; }}'
        run("g++", "-shared", "-fPIC", "-xc++", "-", "-o", f"lib{library}.so", input=source, cwd=tmp_path)
    run(*configure)
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "build/user")
