#include <cmath>
#include <limits>

#include "catch.hpp"
#include "custom/binding/limits.hpp"
#include "custom/compiling/diagnostics.hpp"
#include "custom/compiling/options.hpp"
#include "custom/compiling/source.hpp"
#include "custom/sweep.hpp"
#include "ops/compare.hpp"
#include "problems.hpp"

namespace clserve::user_kernel {
namespace {

template <class T>
Array array_holding(DType dtype, const std::vector<T>& values) {
  static Budget budget;
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  return {dtype, {values.size()}, Block::copy_of(budget, bytes)};
}

template <class T>
Verification compared(DType dtype, const std::vector<T>& actual, const std::vector<T>& expected,
                      Tolerance tolerance = {}) {
  Verification verification;
  compare("x", array_holding(dtype, actual), array_holding(dtype, expected), tolerance, verification);
  return verification;
}

DeviceFacts small_gpu() {
  return {.name = "Small",
          .global_memory = 3000,
          .local_memory = 1024,
          .max_allocation = 2000,
          .max_constant_buffer = 400,
          .max_work_group_size = 1024,
          .max_work_item_sizes = {1024, 1024, 64}};
}

}  // namespace

TEST_CASE("no tolerance excuses NaN or an infinity") {
  constexpr double inf = std::numeric_limits<double>::infinity();
  const double nan = std::nan("");
  const Tolerance huge{1e300, 1e300};
  CHECK(compared<double>(DType::Float64, {nan, inf, -inf, -0.0}, {-nan, inf, -inf, 0.0}).mismatches == 0);
  CHECK(compared<double>(DType::Float64, {nan, 1, 1, inf, inf}, {1, nan, inf, 1, -inf}, huge).mismatches ==
        5);
  CHECK(compared<double>(DType::Float64, {nan}, {1}).max_abs_err == inf);
  CHECK(compared<Half>(DType::Float16, {{0x3c00}, {0x7e00}}, {{0x3e00}, {0xfe01}}).max_abs_err == 0.5);
}

TEST_CASE("a tolerance is relative to what is expected, and includes its bound") {
  CHECK(compared<float>(DType::Float32, {11, 5}, {8, 8}, {0.25, 1}).mismatches == 0);
  CHECK(compared<float>(DType::Float32, {11.5F, 4.5F}, {8, 8}, {0.25, 1}).mismatches == 2);
}

TEST_CASE("64-bit integers are compared exactly") {
  using Limits = std::numeric_limits<std::int64_t>;
  CHECK(compared<std::int64_t>(DType::Int64, {Limits::max()}, {Limits::max() - 1}).max_abs_err == 1);
  CHECK(compared<std::int64_t>(DType::Int64, {Limits::min()}, {Limits::max()}).max_abs_err == 0x1p64);
  CHECK(compared<std::uint64_t>(DType::UInt64, {(1ULL << 53) + 1}, {0}, {0, 0x1p53}).mismatches == 1);
  CHECK(compared<std::int8_t>(DType::Int8, {-128}, {127}).max_abs_err == 255);
}

TEST_CASE("comparisons add up, and keep the first mismatches") {
  std::vector<std::int32_t> wrong(20000);
  std::fill(wrong.end() - 10, wrong.end(), 4000);
  Verification verification = compared(DType::Int32, wrong, std::vector<std::int32_t>(20000));
  compare("y", array_holding(DType::Int32, wrong), array_holding(DType::Int32, wrong), {}, verification);
  CHECK(verification.compared == 40000);
  CHECK(verification.mismatches == 10);
  CHECK(verification.mean_abs_err == 1);
  REQUIRE(verification.first_mismatches.size() == 8);
  CHECK(verification.first_mismatches[0].index == 19990);
}

TEST_CASE("an include is found however it is spelled") {
  for (const char* source :
       {"#include <x>", " \t# include\"x\"", "#/* */include X", "/* a */ #include <x>", "#inc\\\nlude <x>",
        "#inc\\ \r\nlude <x>", "%:include <x>", "?\?=include <x>", "#in?\?/\nclude <x>", "#import <x>",
        "#include_next <x>", "#/*\n*/include <x>", "\f#embed <x>"}) {
    INFO(source);
    CHECK(line_of_include(source) == 1);
  }
  for (const char* source :
       {"int a;\r#include <x>", "int a;\r\n#include <x>", "char* s = \"/*\";\n#include <x>",
        "char q = '\"'; // /*\n#include <x>", "#error don't\n#include <x>", "s = \"\\\"/*\";\n#include <x>",
        "/*\n*/#include <x>", "#\n#include <x>"}) {
    INFO(source);
    CHECK(line_of_include(source) == 2);
  }
}

TEST_CASE("byte order marks hide no include") {
  const std::string marks = "\xEF\xBB\xBF\xEF\xBB\xBF";
  CHECK(join_headers({.source = marks + "int a;"}).text == "int a;");
  CHECK(join_headers({.source = marks + "#include <x>"}).text.starts_with("#error"));
  CHECK_FALSE(line_of_include(
      join_headers({.source = "#include <x>", .headers = {{"x", marks + "#include <y>"}}}).text));
}

TEST_CASE("a header's open comment uncovers no include") {
  const KernelRequest request{.source = "#include <x>\n// */ #include <y>\n", .headers = {{"x", "/*"}}};
  CHECK(mentions(problem_from([&] { join_headers(request); }), "Line 2 became an #include"));
}

TEST_CASE("each joined line knows its file and line") {
  const Source source = join_headers(
      {.source = "s1\r\n#include \\\n \"lib/a.h\" // why\r\ns4\n#include <b.h>\ns6",
       .headers = {{"lib/a.h", "#pragma once\na2\r#include \"../b.h\"\na4\\"}, {"./b.h", "\nb2\r"}}});
  std::vector<std::string> places;
  for_each_token(source.text, [&](const SourceToken& token) {
    if (token.text.size() == 2) places.push_back(token.text + ": " + to_string(source.lines[token.line]));
  });
  CHECK(places == std::vector<std::string>{"s1: Line 1", "a2: Line 2 of lib/a.h", "b2: Line 2 of b.h",
                                           "a4: Line 4 of lib/a.h", "s4: Line 4", "b2: Line 2 of b.h",
                                           "s6: Line 6"});
}

TEST_CASE("headers that include each other over and over are refused") {
  const KernelRequest request{.source = "#include <x>", .headers = {{"x", "#include <x>\n#include <x>"}}};
  CHECK(mentions(problem_from([&] { join_headers(request); }), "include guard"));
}

TEST_CASE("the word include is harmless elsewhere") {
  for (const char* source :
       {"// #include <x>", "/*\n#include <x>\n*/", "// \\\n#include <x>", "s = \"\\\n#include <x>\";",
        "#define S(include) \\\n#include", "#includes", "#\ninclude", "/*/\n#include <x>", "\\", "\"\\"}) {
    INFO(source);
    CHECK_FALSE(line_of_include(source));
  }
}

TEST_CASE("allowed options reach the compiler in one spelling") {
  CHECK(build_options(" -D A=1\n-DB -DC= -w\t-Werror -cl-std=CL1.2 ", {}) == "-DA=1 -DB -DC= -cl-std=CL1.2");
  CHECK(build_options(R"x(-DT="unsigned int" -D "U=a - b" -DF(x,y)=x*y -DN=-1)x", {}) ==
        R"x(-DT="unsigned int" -DU="a - b" -DF(x,y)=x*y -DN=-1)x");
  CHECK(build_options("-DTILE=2 -DTILES=3", {{"TILE", "8"}, {"T", "long long"}}) ==
        R"(-DTILES=3 -DTILE=8 -DT="long long")");
}

TEST_CASE("no other option gets through, also inside a define") {
  for (const char* options : {"-include x", "-O2", "-Wall", "@file", "x.cl", "-D", "-D -I.", "-D1=2",
                              R"(-DA="1 -I.")", R"(-DA="1)", R"(-DA=1" "-I.)", "-DA='1 -I.'", "-DA=\\ -w",
                              "-DA=\"1\n-I.\"", R"(-DA="1 @file")", R"(-cl-a" -I.")", R"x(-D"F( -I.)=1")x"}) {
    INFO(options);
    CHECK(problem_from([&] { build_options(options, {}); }).field == "options");
  }
  CHECK(problem_from([] { build_options("", {{"A", "1 -I."}}); }).field == "sweep.defines.A");
  CHECK(problem_from([] { build_options("", {{"A -I.", "1"}}); }).code == Code::Invalid);
}

TEST_CASE("each driver's log gives the same diagnostic") {
  for (const char* log : {
           "error: /var/my cache/tempfile_a1.cl:3:5: no 'x': here\nDevice cpu failed to build the program\n",
           "error: /tmp/t.cl:3:5 <Spelling=/tmp/t.cl:1:11>: no 'x': here",  // PoCL, inside a macro
           "/tmp/comgr-1/input/CompileSource:3:5: error: no 'x': here\n    3 |  x;\n      |  ^\n",
           "<kernel>:3:5: error: no 'x': here\n  printf(\"a:1:2: error: b\", x);\n  ^\n",           // NVIDIA
           "<source>:3:5: error: no 'x': here\n\nerror: Compiler frontend failed (error code 60)",  // Mali
           "BC-src-code:3:5: error: no 'x': here\n1 diagnostic(s) generated.\n",                    // Adreno
           "Compilation started\r\n1:3:5: error: no 'x': here\r\nCompilation failed\r\n",           // Intel
           ":3:5: fatal error: no 'x': here\n/usr/include/opencl-c.h:90:1: note: candidate\n",
           ("warning: <command line>:7:9: 'Z' macro redefined\nerror: a.cl:3:5: no 'x': here\n"
            "error: a.cl:3:5: no 'x': here\n"),
       }) {
    INFO(log);
    const CompilerOutput output = read_build_log(log);
    REQUIRE(output.diagnostics.size() == 1);
    const Diagnostic& found = output.diagnostics[0];
    CHECK(std::tie(found.line, found.column, found.severity, found.message) ==
          std::tuple(3U, 5U, "error", "no 'x': here"));
    CHECK(output.log.find("/tmp/") == std::string::npos);
  }
  const CompilerOutput output = read_build_log("warning: /tmp/t.cl:1:2: unused (struct at /tmp/t.cl:1:1)");
  CHECK(output.diagnostics.at(0).severity == "warning");
  CHECK(output.diagnostics.at(0).message == "unused (struct at <source>:1:1)");
  CHECK(read_build_log("error: a.cl:1:2: no call to '_cl_min'").diagnostics.at(0).message ==
        "no call to 'min'");
}

TEST_CASE("drivers' spellings of a type") {
  const auto type = [](const char* reported, std::uint32_t address_bits = 64) {
    return built_in_type(bare_type_name(reported), address_bits);
  };
  CHECK(type("unsigned int") == ValueType{DType::UInt32});
  CHECK(type("unsigned") == ValueType{DType::UInt32});
  CHECK(type("const __global unsigned short int *restrict") == ValueType{DType::UInt16});
  CHECK(type("signed char") == ValueType{DType::Int8});
  CHECK(type("ulong16*") == ValueType{DType::UInt64, 16});
  CHECK(type("__global float[4]*") == ValueType{DType::Float32});
  CHECK(type("atomic_uint*") == ValueType{DType::UInt32});
  CHECK(type("size_t*", 32) == ValueType{DType::UInt32});
  for (const char* other : {"float5", "long long", "struct float4s*", "integer"}) CHECK_FALSE(type(other));
}

TEST_CASE("a kernel is chosen even if all have the reference's name") {
  const ProgramInfo program{{{.name = "f"}, {.name = "_cl_f"}}};
  CHECK(&choose_kernel(program, "", "kernel", "f") == program.kernels.data());
}

TEST_CASE("a type probe is believed only if it spells a type") {
  const auto spelled = [](Extent required) {
    return read_type_probe({{{.name = "clserve_type_probe_0", .required_local = std::move(required)}}},
                           {"t"});
  };
  CHECK(spelled({10, 4, 1}) == Aliases{{"t", {DType::Float32, 4}}});
  for (const Extent& wrong : {Extent{10, 0, 1}, {10, 5, 1}, {10, 1ULL << 32, 1}, {0, 1, 1}, {12, 1, 1}}) {
    CHECK(spelled(wrong).empty());
  }
}

TEST_CASE("a launch's sizes meet every limit") {
  DeviceFacts device = small_gpu();
  KernelInfo kernel{.name = "k", .max_work_group_size = 256};
  const auto fitted = [&](Extent global, Extent local) {
    return fit_to_kernel({std::move(global), std::move(local)}, true, kernel, device);
  };
  CHECK(fitted({10, 8, 1}, {4, 4, 3}).global == Extent{12, 8, 3});
  CHECK(mentions(problem_from([&] { fitted({1, 1, 128}, {1, 1, 128}); }), "64 in dimension 2"));
  CHECK(mentions(problem_from([&] { fitted({64, 64}, {64, 32}); }), "1024"));
  CHECK(mentions(problem_from([&] { fitted({1000}, {1000}); }), "at most 256"));
  CHECK(problem_from([&] { fitted({8, 8}, {1ULL << 32, 1ULL << 32}); }).field == "local");
  CHECK(problem_from([&] { fitted({~0ULL}, {64}); }).field == "global");
  CHECK(problem_from([&] { fitted({1ULL << 32, 1ULL << 32}, {}); }).field == "global");
  CHECK(problem_from([&] { fitted({1ULL << 32}, {1}); }).field == "global");

  device.vendor = "NVIDIA Corporation";
  CHECK(fitted({1000}, {1000}).local == Extent{1000});

  kernel.required_local = {8, 4, 1};
  CHECK(fitted({8, 8}, {}).local == Extent{8, 4});
  CHECK(fitted({8, 8, 2}, {}).local == Extent{8, 4, 1});
  CHECK(problem_from([&] { fitted({64}, {}); }).field == "global");
}

TEST_CASE("a launch's memory meets every limit") {
  const DeviceFacts device = small_gpu();
  const KernelInfo kernel{.name = "k", .local_memory = 4};
  const auto add_local = [&](const std::vector<std::pair<std::uint64_t, std::uint64_t>>& arrays) {
    LocalMemory memory(kernel, device);
    for (const auto& [bytes, alignment] : arrays) memory.add("args.x", bytes, alignment);
  };
  CHECK_NOTHROW(add_local({{1020, 4}}));
  CHECK(mentions(problem_from([&] { add_local({{1024, 4}}); }), "1028"));
  CHECK(mentions(problem_from([&] { add_local({{1008, 16}, {4, 4}}); }), "1028"));
  CHECK(problem_from([&] { add_local({{~0ULL, 4}}); }).code == Code::Invalid);

  const ArgumentSpec spec{.field = "args.x"};
  const auto floats = [&](std::uint64_t count) { return JobBuffer{&spec, DType::Float32, {count}}; };
  CHECK_NOTHROW(check_memory({floats(500)}, device));
  CHECK(problem_from([&] { check_memory({floats(501)}, device); }).code == Code::OutOfMemory);
  CHECK(problem_from([&] { check_memory({floats(400), floats(400)}, device); }).code == Code::OutOfMemory);
}

TEST_CASE("a sweep has at most a thousand combinations") {
  Sweep sweep{std::vector<Sizes>(10), {std::vector<Define>(100, {"A", "1"})}};
  CHECK_NOTHROW(check_sweep(sweep, {}));
  sweep.locals.emplace_back();
  CHECK(mentions(problem_from([&] { check_sweep(sweep, {}); }), "1100"));
  sweep.defines.assign(64, {{"A", "1"}, {"A", "2"}});  // 2^64 must not wrap to nothing
  CHECK(mentions(problem_from([&] { check_sweep(sweep, {}); }), "at most 1000"));
}

}  // namespace clserve::user_kernel
