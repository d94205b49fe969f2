// How what was measured lasts: in memory, and in the tuning file.
#include "ops/tuning.hpp"

#include <thread>

#include "catch.hpp"
#include "measure/timed_op.hpp"
#include "system/files.hpp"
#include "tuned_gpu.hpp"

namespace clserve {
namespace {

class TuningFolder {
 public:
  TuningFolder() { REQUIRE(::mkdtemp(path.data())); }
  ~TuningFolder() { remove_tree(path); }

  std::string file() const { return path + "/tuning/" + tuning_file_name(tuned_gpu()); }

  std::string path = "/tmp/clserve-tuning-XXXXXX";
};

// As the first release wrote it. This must stay readable.
const std::string version_1_file =
    "clserve tuning 1\ndevice Example GPU\nplatform Example, OpenCL 3.0\ndriver 1.2.3\n"
    "peak gbs=24.5 check=4e4d58f9\n"
    "shape op=sum dtype=float32 local=128 vector_bytes=16 loads_per_step=4 groups_per_unit=8 "
    "access=strided kernels=0123abcd check=df35a984\n";

TEST_CASE("the tuning file of version 1 reads and writes") {
  const Measurements expected{24.5, {{{"sum", DType::Float32}, {{128, 16, 4, 8}, "0123abcd"}}}};
  CHECK(read_tuning_file(tuned_gpu(), version_1_file) == expected);
  CHECK(write_tuning_file(tuned_gpu(), expected) == version_1_file);
  CHECK(tuning_file_name(tuned_gpu()) == "783d014b.txt");
}

TEST_CASE("damage to a tuning file loses entries, and never changes one") {
  const Measurements whole = read_tuning_file(tuned_gpu(), version_1_file);
  for (std::size_t at = 0; at + 1 < version_1_file.size(); ++at) {
    std::string altered = version_1_file;
    altered[at] ^= 3;  // also turns version 1 into 2
    for (const std::string& text : {altered, version_1_file.substr(0, at)}) {
      const Measurements read = read_tuning_file(tuned_gpu(), text);
      INFO(text);
      CHECK_FALSE(read == whole);
      CHECK((!read.peak_gbs || read.peak_gbs == whole.peak_gbs));
      CHECK((read.winners.empty() || read.winners == whole.winners));
    }
  }
  DeviceFacts updated = tuned_gpu();
  updated.driver_version = "1.2";
  CHECK(read_tuning_file(updated, version_1_file) == Measurements{});
}

TEST_CASE("a winner does not outlive the kernels that it won with") {
  const TuningFolder folder;
  REQUIRE(replace_file(folder.file(), version_1_file));
  const Tuning tuning(folder.path, tuned_gpu());
  CHECK(tuning.peak_gbs() == 24.5);
  CHECK_FALSE(tuning.tiling("sum", DType::Float32));
}

TEST_CASE("tunings that share a folder keep each other's winners") {
  const TuningFolder folder;
  std::vector<std::thread> threads;
  threads.reserve(dtype_table.size());
  for (const DTypeFacts& facts : dtype_table) {
    threads.emplace_back([&] {
      Tuning tuning(folder.path, tuned_gpu());
      for (const TimedOp* op : timed_ops())
        tuning.keep_tilings({{std::string(op->name), facts.dtype, Tiling{.local = facts.size}}});
    });
  }
  for (std::thread& thread : threads) thread.join();
  const Tuning tuning(folder.path, tuned_gpu());
  for (const DTypeFacts& facts : dtype_table) {
    for (const TimedOp* op : timed_ops())
      CHECK(tuning.tiling(std::string(op->name), facts.dtype) == Tiling{.local = facts.size});
  }
}

TEST_CASE("tuning lasts in memory where it cannot be saved") {
  Tuning tuning("/dev/null/cache", tuned_gpu());
  tuning.keep_tilings({{"sum", DType::Int8, Tiling{}}});
  tuning.keep_peak_gbs(3);
  CHECK(tuning.tiling("sum", DType::Int8) == Tiling{});
  CHECK(tuning.peak_gbs() == 3);
}

}  // namespace
}  // namespace clserve
