#include "checks.hpp"

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "server/encode/encode.hpp"
#include "system/str.hpp"

namespace clserve::fuzz {
namespace {

std::string json_body(const http::Response& response) {
  std::string body = response.body;
  if (response.producer) response.producer([&](std::string_view piece) { return !(body += piece).empty(); });
  if (!nlohmann::json::accept(body)) expect(false, "the response is JSON: " + body);
  return body;
}

}  // namespace

void expect(bool holds, std::string_view claim) {
  if (holds) return;
  std::fputs(str::format("It is not true that {}\n", claim).c_str(), stderr);
  std::abort();
}

void expect_same(std::string_view left, std::string_view right, std::string_view claim) {
  if (left != right) expect(false, str::format("{}:\n{:.1000}\n{:.1000}", claim, left, right));
}

std::string job_body(const JobState& job) {
  return json_body(json_response([&](Json& json) { write_job(json, job, Detail::Full); }));
}

std::string refusal_body(const Problem& problem) {
  expect(problem.code != Code::Internal, "the problem is the user's: " + problem.detail);
  // Its detail says how much is in use, and that depends on how much of the body has come.
  if (problem.code == Code::OutOfMemory) return "out of memory";
  return json_body(problem_response(problem));
}

void feed(std::string_view bytes, Feed how, const std::function<void(std::string_view)>& take) {
  std::uint64_t dice = std::hash<std::string_view>()(bytes);
  const std::size_t longest = 1 + bytes.size() / (4 + dice % 60);
  while (!bytes.empty()) {
    dice = dice * 6364136223846793005 + 1;
    // A copy, so that reading past its end, or keeping it, is seen.
    const std::string_view piece = how == Feed::Whole ? bytes : bytes.substr(0, 1 + (dice >> 32) % longest);
    const std::vector<char> copy(piece.begin(), piece.end());
    take({copy.data(), copy.size()});
    bytes.remove_prefix(piece.size());
  }
}

std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view taken = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace clserve::fuzz

// The true one is cpp-httplib's, which this binary does without.
std::string clserve::http::percent_encoded(const std::string& text) { return text; }
