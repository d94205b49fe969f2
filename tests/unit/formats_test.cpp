#include <random>

#include "catch.hpp"
#include "formats/table/table.hpp"
#include "formats/text/numerals.hpp"
#include "formats/upload.hpp"
#include "formats/writer.hpp"
#include "problems.hpp"
#include "server/decode/decoder.hpp"

namespace clserve {
namespace {

std::string npy_of_bytes(std::size_t count) {
  return npy_header(DType::UInt8, {count}) + std::string(count, 7);
}

TEST_CASE("a numeral is rounded once, straight to its dtype") {
  // Through a double, each of these would land on a tie and then on its other side.
  CHECK(to_bits("7.038531e-26", DType::Float32, "x") == 0x15ae43fd);
  CHECK(to_bits("2049.00000000000000001", DType::Float16, "x") == 0x6801);
  CHECK(to_bits("-2050.99999999999999999", DType::Float16, "x") == 0xe801);
  CHECK(to_bits("2049", DType::Float16, "x") == 0x6800);
}

TEST_CASE("a lone number fills only the bytes of its dtype") {
  CHECK(to_bits("-1", DType::Int16, "x") == 0xffff);
  CHECK(to_bits("1.8446744073709551615e19", DType::UInt64, "x") == 0xffffffffffffffff);
  CHECK(problem_from([] { to_bits("256", DType::UInt8, "a.value"); }).field == "a.value");
  CHECK(mentions(problem_from([] { to_bits("1x", DType::Float32, "x"); }), "must be a number"));
  CHECK(
      mentions(problem_from([] { to_bits("1e99999999999999999999", DType::Int64, "x"); }), "whole numbers"));
}

TEST_CASE("an upload keeps only a .npy file's values, however its bytes arrive") {
  const std::string file = npy_of_bytes(100'000);
  for (const std::size_t piece : {1, 5, 12, 127, 70'000, 200'000}) {
    Budget budget(100'000);
    Upload upload(budget, "a", std::nullopt);
    for (std::size_t at = 0; at < file.size(); at += piece)
      upload.append(std::string_view(file).substr(at, piece));
    upload.finish();
    const Array array = upload.take_npy({}, std::nullopt);
    CHECK(array.block->shared());
    CHECK((array.block->bytes() == std::string(100'000, 7)));
  }
}

TEST_CASE("an upload needs room for itself once, and one that cannot fit is refused before it is read") {
  const std::string file = npy_of_bytes(1'000'000);
  const ArrayStore arrays;
  Budget budget(file.size());
  CHECK(problem_from([&] { ArrayDecoder(budget, arrays, {}, false, file.size() + 1); }).code ==
        Code::OutOfMemory);
  CHECK(problem_from([&] { JobDecoder(budget, true, file.size() + 1); }).code == Code::OutOfMemory);
  {
    ArrayDecoder decoder(budget, arrays, {}, false, file.size());
    for (std::size_t at = 0; at < file.size(); at += 4096)
      decoder.append(std::string_view(file).substr(at, 4096));
    CHECK(std::get<Array>(decoder.finish().content).count() == 1'000'000);
  }
  CHECK(budget.used() == 0);
  ArrayDecoder unknown_length(budget, arrays, {}, false, 0);
  CHECK(problem_from([&] { unknown_length.append(npy_header(DType::Int8, {2'000'000})); }).code ==
        Code::OutOfMemory);
}

TEST_CASE("too much text is refused by its length, but binary files are not") {
  const ArrayStore arrays;
  Budget budget;
  const std::uint64_t length = decode::most_text_bytes + 1;
  const std::string_view start = "1\n2\n3\n4\n5\n6\n7\n";
  CHECK(problem_from([&] { JobDecoder(budget, false, length); }).code == Code::TooLarge);
  CHECK(problem_from([&] { ArrayDecoder(budget, arrays, {}, false, length).append(start); }).code ==
        Code::TooLarge);
  CHECK_NOTHROW(
      ArrayDecoder(budget, arrays, {{"raw", "true"}, {"dtype", "int8"}}, false, length).append(start));
  CHECK_NOTHROW(ArrayDecoder(budget, arrays, {}, false, length).append(npy_of_bytes(9)));
}

TEST_CASE("text is written in bounded pieces, until the sink refuses one") {
  Budget budget;
  const Array zeros{DType::Float32, {500, 500}, Block::create(budget, 1'000'000)};
  for (const Format format : {Format::Json, Format::Csv}) {
    int pieces = 0;
    CHECK_FALSE(write_array(view_of(zeros), format, [&](std::string_view piece) {
      CHECK(piece.size() < 100'000);
      return ++pieces < 3;
    }));
    CHECK(pieces == 3);
  }
  CHECK(view_of(zeros, 249'999, 5).shape == Shape{1});
  CHECK(view_of(zeros, ~0ULL, ~0ULL).shape == Shape{0});
}

TEST_CASE("any text is a table of numerals, or is refused as invalid") {
  const std::vector<std::string_view> pieces{"1",  "234", "0",   ",",     ",",    ";",     ".", "\n",
                                             "\n", "\r",  "\t",  " ",     "\"",   "-",     "e", "x",
                                             "x",  "# ",  "nan", "Total", "sep=", "\u00A0"};
  std::mt19937 random(5);
  Budget budget;
  int tables = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto count = random() % 14; count > 0; --count) text += pieces[random() % pieces.size()];
    if (round % 2 == 0) text.append(40, '\n');  // the quick way of reading needs bytes to spare
    TableOptions options;
    if (round % 3 == 1) options.choice.names = {"x"};
    if (round % 3 == 2) options.choice.indices = {random() % 3};
    if (round % 9 == 2) options.choice.indices = {2, 0};
    if (round % 7 < 3) options.missing = round % 7 == 0 ? Missing::Skip : Missing::Nan;
    if (round % 5 == 0) options.decimal = ',';
    try {
      const Numerals numerals = read_table({Block::copy_of(budget, text)}, options, budget).numerals;
      if (count_of(numerals.shape) == 0 && options.missing != Missing::Skip) FAIL(text);
      for (const std::string& numeral : split_numerals(numerals)) {
        if (numeral == gap_numeral && options.missing == Missing::Nan) continue;
        if (!to_double(numeral) || (numerals.all_integers && !is_integer_numeral(numeral))) FAIL(text);
      }
      ++tables;
    } catch (const Problem& problem) {
      if (problem.code != Code::Invalid) FAIL(text);
    }
  }
  CHECK(tables > 500);
}

}  // namespace
}  // namespace clserve
