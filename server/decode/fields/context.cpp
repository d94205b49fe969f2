#include "server/decode/fields/context.hpp"

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::size_t most_fields = 10'000;
// A name or a string is held in the tree, in the request, and in the program that is made of it.
constexpr std::size_t most_copies = 3;

}  // namespace

void check_text_size(std::uint64_t bytes) {
  if (bytes <= most_text_bytes) return;
  throw Problem(Code::TooLarge,
                str::format("One request may hold at most {} of JSON or text. Send a large array as "
                            "a .npy file, or as bare values with raw=true.",
                            str::byte_size(most_text_bytes)));
}

void check_string_size(std::uint64_t bytes, std::string_view field) {
  if (bytes <= most_string_bytes) return;
  throw Problem(Code::TooLarge,
                str::format("'{}' is longer than the {} that it may have. Shorten it.", field,
                            str::byte_size(most_string_bytes)),
                std::string(field));
}

void Context::count_field(std::uint64_t bytes, std::string_view path) {
  count_kept(bytes + most_copies * path.size());
  if (++fields_ <= most_fields) return;
  throw Problem(Code::TooLarge,
                str::format("One request may hold at most {} fields. Send numbers as a list.", most_fields));
}

void Context::count_text(std::uint64_t bytes) { check_text_size(text_bytes_ += bytes); }

void Context::count_string(std::uint64_t bytes, std::string_view field) {
  check_string_size(bytes, field);
  count_kept(most_copies * bytes);
}

void Context::count_skipping(const std::string& field) {
  if (skipping_.empty()) skipping_ = field;
  if (skipping_ == field) return;
  throw invalid(
      field,
      str::format("'{}' and '{}' are both skip, so the arrays could lose different rows. Set them to nan, "
                  "or send one file and choose its columns with 'columns'.",
                  skipping_, field));
}

}  // namespace clserve::decode
