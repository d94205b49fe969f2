// The limits on one request's body.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/array.hpp"

namespace clserve {

// Whose fields a body holds: a job's, a function's, or the inputs of a call.
enum class BodyOf { Job, Definition, Call };

}  // namespace clserve

namespace clserve::decode {

inline constexpr std::size_t most_nesting = 32;
inline constexpr std::size_t most_string_bytes = 1 << 20;
// The most JSON or text that one request may hold.
inline constexpr std::uint64_t most_text_bytes = std::uint64_t{256} << 20;

// What the fields of one request share: whose body it is, and how much of each limit they have used.
class Context {
 public:
  explicit Context(Budget& budget, BodyOf body = BodyOf::Job)
      : of(body), budget_(budget), kept_(std::make_shared<Budget::Lease>(budget)) {}

  const BodyOf of;

  Budget& budget() const { return budget_; }
  // `bytes` is the size of the field itself.
  void count_field(std::uint64_t bytes, std::string_view path);
  // For JSON or text that is about to be parsed.
  void count_text(std::uint64_t bytes);
  // For a string that the tree keeps.
  void count_string(std::uint64_t bytes, std::string_view field);
  // For anything else that the request keeps.
  void count_kept(std::uint64_t bytes) { kept_->resize(kept_bytes_ += bytes); }
  // For a `missing=skip`, of which a job may have one.
  void count_skipping(const std::string& field);
  // What the fields and strings have taken from the budget.
  std::shared_ptr<const Budget::Lease> room() const { return kept_; }

 private:
  Budget& budget_;
  std::shared_ptr<Budget::Lease> kept_;
  std::uint64_t kept_bytes_ = 0;
  std::uint64_t fields_ = 0;
  std::uint64_t text_bytes_ = 0;
  std::string skipping_;
};

// Throws too_large if one request may not hold this much JSON or text.
void check_text_size(std::uint64_t bytes);
// Likewise for one string.
void check_string_size(std::uint64_t bytes, std::string_view field);

}  // namespace clserve::decode
