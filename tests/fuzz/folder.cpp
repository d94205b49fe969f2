// The target `folder`: a data folder with one file of any content, beside a good one.
#include <filesystem>
#include <fstream>

#include "checks.hpp"
#include "jobs/stored/array_store.hpp"
#include "system/files.hpp"
#include "targets.hpp"

namespace clserve::fuzz {
namespace {

// In memory, where a sync costs nothing.
struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directories(root + "/arrays"); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root, ignored);
  }

  const std::string root = "/dev/shm/clserve-fuzz-" + unique_word();
};

// No input is as long as a header of the daemon's, or could guess its checksum.
std::string with_sealed_pages(std::string_view input) {
  std::string file(take_until(input, '\2'));
  while (!input.empty()) {
    const std::string text(take_until(input, '\3'));
    std::string page = std::string("\x93NUMPY\1\0\xf6\x0f", 10) + text + disk::digest_of(text);
    page.resize(Backing::header_bytes - 1, ' ');
    file.append(page).append("\n").append(take_until(input, '\2'));
  }
  return file;
}

std::string content_of(const Array& array) {
  return to_string(array.shape) + disk::columns_text(array.columns) + std::string(array.block->bytes());
}

// Appends the array to itself, and gives what it must then hold.
std::string doubled(ArrayStore& store, Array array, Budget& budget) {
  if (array.shape.empty() || array.count() == 0) return content_of(array);
  Rows rows{array, array.shape};
  rows.shape_with_them.front() *= 2;
  store.append("x", [&](const Array*) { return rows; }, {});
  array.shape = rows.shape_with_them;
  array.block = Block::copy_of(budget, std::string(array.block->bytes()).append(array.block->bytes()));
  return content_of(array);
}

}  // namespace

void folder_target(std::string_view input) {
  const ScratchFolder scratch;
  const std::string path = scratch.root + "/arrays/x.npy";
  const std::string file = with_sealed_pages(input);
  std::ofstream(path, std::ios::binary) << file;
  std::ofstream(scratch.root + "/arrays/good.npy", std::ios::binary) << npy_header(DType::UInt8, {2}) << "ok";

  std::optional<std::string> expected;
  for (const bool is_first_start : {true, false}) {
    const disk::Folder folder(scratch.root);
    CheckedBudget budget;
    ArrayStore store(budget, &folder);
    expect_same(store.get("good").block->bytes(), "ok", "one file harms no other");
    try {
      const StoredArray found = store.find("x");
      const Array array = store.load(found);
      expect(array.block->size() == bytes_of(array.dtype, array.shape), "an array has all its values");
      expect(array.block->bytes().starts_with(found.head().block->bytes()), "its head is its beginning");
      if (is_first_start)
        expected = doubled(store, array, budget);
      else
        expect(content_of(array) == expected, "the next start serves what the last one left");
    } catch (const Problem& problem) {
      refusal_body(problem);
      expect(problem.code == Code::Damaged && !expected, "only a file that came damaged is refused");
      expect(read_file(path) == file, "a damaged file is left as it is");
    }
  }
}

}  // namespace clserve::fuzz
