#include "model/programs/program_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <set>

#include "catch.hpp"
#include "model/programs/program_folder.hpp"
#include "system/files.hpp"

namespace clserve::cl {
namespace {

StoredProgram sample_stored_program() {
  const KernelInfo signed_kernel{"scale", 1,          {{{"x", "float4*", Parameter::Space::Constant, true}}},
                                 256,     {16, 2, 1}, 512};
  const KernelInfo unsigned_kernel{"other", 3, std::nullopt, 64};
  return {{{signed_kernel, unsigned_kernel}, "a warning"}, std::string("\0binary\xff", 8)};
}

}  // namespace

TEST_CASE("a program file keeps the binary, the log and the signatures") {
  const std::string file = encode_program_file("identity", sample_stored_program());
  const StoredProgram read = decode_program_file("identity", file).value_or(StoredProgram{});
  CHECK(read.binary == sample_stored_program().binary);
  CHECK(read.info.build_log == "a warning");
  REQUIRE(read.info.kernels.size() == 2);
  CHECK(read.info.kernels[0].required_local == std::vector<std::uint64_t>{16, 2, 1});
  CHECK(!read.info.kernels[1].parameters);
  CHECK(encode_program_file("identity", read) == file);
}

TEST_CASE("a program file that is cut, grown, altered anywhere or another's is not read") {
  const std::string file = encode_program_file("identity", sample_stored_program());
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string altered = file;
    altered[at] ^= 1;
    CHECK(!decode_program_file("identity", altered));
    CHECK(!decode_program_file("identity", file.substr(0, at)));
  }
  CHECK(!decode_program_file("identity", file + '\0'));
  CHECK(!decode_program_file("another", file));
}

TEST_CASE("a program file with a right checksum is not read if nothing could have written it") {
  const std::string heading = "clserve program 1\n";
  const auto sealed = [&](const std::string& content) { return heading + program_id(content) + content; };
  const std::string content = encode_program_file("i", sample_stored_program()).substr(heading.size() + 32);
  CHECK(decode_program_file("i", sealed(content)));
  CHECK(!decode_program_file("i", sealed(content + '\0')));

  const std::size_t parameter_count = content.find("scale") + 5;
  const std::size_t space = content.find("float4*") + 7;
  for (const std::size_t at : {parameter_count + 4, space, space + 8}) {
    std::string altered = content;
    altered[at] = 4;
    CHECK(!decode_program_file("i", sealed(altered)));
  }
  StoredProgram flat = sample_stored_program();
  flat.info.kernels[0].required_local = {16};
  CHECK(!decode_program_file("i", encode_program_file("i", flat)));
}

TEST_CASE("a program's identity changes with all that its binary depends on") {
  DeviceFacts device;
  Program program;
  std::vector<std::string> seen{program_identity(device, program)};
  for (std::string* part : {&device.name, &device.driver_version, &device.platform.name,
                            &device.platform.version, &program.source, &program.options}) {
    *part = "x";
    seen.push_back(program_identity(device, program));
    part->clear();
  }
  program.from_user = true;
  seen.push_back(program_identity(device, program));
  CHECK(std::set(seen.begin(), seen.end()).size() == seen.size());
}

TEST_CASE("a full program folder drops what was used longest ago") {
  std::string path = "/tmp/clserve-test-XXXXXX";
  REQUIRE(::mkdtemp(path.data()));
  const StoredProgram program = sample_stored_program();
  const ProgramFolder folder(path, 2 * encode_program_file("a", program).size());
  std::time_t age = 0;
  for (const char* identity : {"a", "b"}) {
    folder.save(identity, program);
    const std::array<timespec, 2> times{{{age, 0}, {age++, 0}}};
    REQUIRE(::utimensat(AT_FDCWD, (path + "/" + program_id(identity) + ".bin").c_str(), times.data(), 0) ==
            0);
  }
  CHECK(folder.load("a"));
  folder.save("c", program);
  CHECK(folder.load("a"));
  CHECK(!folder.load("b"));
  CHECK(folder.load("c"));
  remove_tree(path);
}

}  // namespace clserve::cl
