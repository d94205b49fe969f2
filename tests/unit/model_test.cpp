#include <cmath>

#include "catch.hpp"
#include "model/array.hpp"
#include "problems.hpp"
#include "system/str.hpp"

using namespace clserve;

TEST_CASE("every float16 has the value that IEEE 754 gives it, and rounds back to itself") {
  int wrong = 0;
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    const int fraction = bits & 1023;
    const double value =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    const double tie = value + std::ldexp(1, std::max(exponent, 1) - 26);
    wrong += to_float(Half{bits}) != value || to_half(-value).bits != (bits | 0x8000);
    wrong += to_half(tie).bits != bits + bits % 2;
    wrong +=
        to_half(std::nextafter(tie, 0)).bits != bits || to_half(std::nextafter(tie, 1e9)).bits != bits + 1;
  }
  CHECK(wrong == 0);
  CHECK(std::isnan(to_float(to_half(NAN))));
  CHECK(to_float(to_half(-1e300)) == -INFINITY);
}

TEST_CASE("a shape's size saturates instead of wrapping") {
  constexpr std::uint64_t huge = std::uint64_t{1} << 32;
  CHECK(count_of({}) == 1);
  CHECK(count_of({huge, huge}) == UINT64_MAX);
  CHECK(count_of({huge, huge, 0}) == 0);
  CHECK(bytes_of(DType::Float64, {huge, huge / 4}) == UINT64_MAX);
}

TEST_CASE("a budget refuses what does not fit, after asking for just the room that is missing") {
  struct OneLease final : Budget::Evictor {
    std::uint64_t evictable(Budget::Resource, std::uint64_t) override {
      if (freed_by_another) lease.reset();
      return lease ? 60 : 0;
    }
    void evict(Budget::Resource, std::uint64_t amount) override {
      asked = amount;
      lease.reset();
    }
    std::optional<Budget::Lease> lease;
    bool freed_by_another = false;
    std::uint64_t asked = 0;
  };
  Budget budget(100);
  OneLease old;
  old.lease = budget.take(60);
  CHECK(problem_from([&] { budget.take(41); }).code == Code::OutOfMemory);

  budget.evict_from(old);
  CHECK(problem_from([&] { budget.take(101); }).code == Code::OutOfMemory);
  budget.check_room(100);
  CHECK_FALSE(Budget::Lease(budget).try_resize(41));
  CHECK(old.lease);
  old.freed_by_another = GENERATE(false, true);
  const Budget::Lease fresh = budget.take(70);
  CHECK(old.asked == (old.freed_by_another ? 0 : 30));
  CHECK(budget.used() == 70);
}

TEST_CASE("of two leases that outgrow a budget side by side, only one is refused") {
  Budget budget(100);
  Budget::Lease first = budget.take(50);
  Budget::Lease second = budget.take(50);
  CHECK(problem_from([&] { first.resize(80); }).code == Code::OutOfMemory);
  second.resize(80);
  CHECK(budget.used() == 80);
}

TEST_CASE("a block holds what was streamed into it, in pieces of any size") {
  const auto piece = GENERATE(1, 1000, 20000, 70000);
  const auto size = GENERATE(0, 65536, 65537, 300000);
  std::string content(size, ' ');
  for (int i = 0; i < size; ++i) content[i] = static_cast<char>(i * 7 + i / 251);

  Budget budget;
  BlockWriter writer(budget, 100000);
  for (int at = 0; at < size; at += piece) writer.append(std::string_view(content).substr(at, piece));
  BlockPtr block = writer.finish();
  CHECK((block->bytes() == content));
  CHECK(block->shared() == (size > 65536));
  CHECK(budget.used() == content.size());
  block.reset();
  CHECK(budget.used() == 0);
}

TEST_CASE("only a name that is a slip of the hand away is the nearest") {
  const std::vector<std::string> names{"repeat", "dtype", "mean",         "min",
                                       "max",    "n",     "column_index", "repeat"};
  CHECK(str::nearest("repaet", names) == "repeat");
  CHECK(str::nearest("DTYPE", names) == "dtype");
  CHECK(str::nearest("column_idx", names) == "column_index");
  CHECK(str::nearest("N", names) == "n");
  for (const char* other : {"median", "x", "mix", ""}) CHECK_FALSE(str::nearest(other, names));
  CHECK_FALSE(str::nearest("x", {}));
}
