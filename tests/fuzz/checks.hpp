// What several targets hold the product to.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "jobs/job_state.hpp"

namespace clserve::fuzz {

// Aborts unless the claim holds, which makes libFuzzer save the input.
void expect(bool holds, std::string_view claim);
void expect_same(std::string_view left, std::string_view right, std::string_view claim);

// These two give the response's body, which must be JSON.
std::string job_body(const JobState& job);
// The problem must not be `internal`: no input is a bug of ours.
std::string refusal_body(const Problem& problem);

// Small, so that no input has much work to do on the host. All must be given back in the end.
struct CheckedBudget : Budget {
  CheckedBudget() : Budget(1 << 20) {}
  ~CheckedBudget() { expect(used() == 0, "all memory is given back to the budget"); }
};

enum class Feed { Whole, InPieces };

// The pieces have lengths that only the bytes themselves decide, so a finding can be replayed.
void feed(std::string_view bytes, Feed how, const std::function<void(std::string_view)>& take);

// Takes what stands before the first `mark`, and the mark, off `text`.
std::string_view take_until(std::string_view& text, char mark);

}  // namespace clserve::fuzz
