// The target `expression`: from its text to plans for a pretend device, and to the host's own result.
#include <algorithm>
#include <map>

#include "checks.hpp"
#include "jobs/running/bind.hpp"
#include "jobs/stored/store_order.hpp"
#include "lower/interpreter.hpp"
#include "lower/placing.hpp"
#include "ops/requests/requests.hpp"
#include "pretend_device.hpp"
#include "server/decode/decoder.hpp"
#include "system/str.hpp"
#include "targets.hpp"

namespace clserve::fuzz {
namespace {

constexpr std::uint64_t most_host_steps = 20'000;
constexpr std::uint64_t steps_per_result = 50;

// Each text by its field.
using Texts = std::map<std::string, std::string_view>;

Texts texts_of(std::string_view input) {
  if (input.find(';') == input.npos) return {{"expr", input}};
  Texts texts;
  for (const char* field : {"expr.x", "expr._y", "expr.z"}) {
    if (!input.empty()) texts[field] = take_until(input, ';');
  }
  return texts;
}

// Zeros, ones, signs, limits and NaNs, in whatever dtype they are read.
Array awkward_array(DType dtype, const Shape& shape, Budget& budget) {
  std::string bytes;
  while (bytes.size() < bytes_of(dtype, shape))
    bytes.append("\3\0\0\0\0\0\0\x80\xff\xff\xff\xff\xff\xff\xff\x7f\0\0\0\0\1\x3c\xf0\x3f", 24);
  return {dtype, shape, Block::copy_of(budget, bytes.substr(0, bytes_of(dtype, shape)))};
}

std::string eval_body_of(const Texts& texts) {
  std::vector<std::string> members;
  for (const auto& [field, text] : texts) {
    std::string escaped;
    for (const unsigned char byte : text)
      escaped += byte < ' ' || byte == '"' || byte == '\\' ? str::format("\\u{:04x}", int{byte})
                                                           : std::string(1, byte);
    members.push_back(field == "expr" ? '"' + escaped + '"'
                                      : str::format(R"("{}":"{}")", field.substr(5), escaped));
  }
  return str::format(R"({{"op":"eval","expr":{},"args":{{"k":3,"g":{{"generate":"random","n":6e9}}}}}})",
                     texts.contains("expr") ? members.front() : '{' + str::join(members) + '}');
}

Request eval_request_of(const Texts& texts, Budget& budget) {
  JobDecoder decoder(budget, false, 0);
  decoder.append(eval_body_of(texts));
  Request request = decoder.finish();

  ArrayStore arrays;
  arrays.put({{"a", awkward_array(DType::Float32, {6}, budget)},
              {"b", awkward_array(DType::Int8, {6}, budget)},
              {"c", awkward_array(DType::Float16, {2, 1, 3}, budget)},
              {"d", awkward_array(DType::Float64, {3, 6}, budget)},
              {"e", awkward_array(DType::UInt16, {0, 6}, budget)},
              {"i", awkward_array(DType::Int64, {3}, budget)},
              {"s", awkward_array(DType::Int32, {}, budget)},
              {"u", awkward_array(DType::UInt64, {3, 1}, budget)}});
  StoreOrder order(arrays);
  StoreOrder::Claim(order, 1, request).resolve(request);
  return request;
}

// The place just after the last character counts as inside.
void check_refusal(const Problem& problem, const Texts& texts) {
  refusal_body(problem);
  const bool is_of_whole_job = problem.detail.starts_with("The job uses");
  if (facts_of(problem.code).status != 422 || is_of_whole_job) return;
  expect(texts.contains(problem.field) && problem.diagnostics.size() == 1,
         "a refusal names an expression and a place: " + problem.detail);
  const Diagnostic& place = problem.diagnostics.front();
  std::string_view rest = texts.at(problem.field);
  expect(place.line >= 1 && place.line - 1 <= std::ranges::count(rest, '\n'), "its line is in the text");
  for (std::uint32_t line = 1; line < place.line; ++line) take_until(rest, '\n');
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  expect(place.column >= 1 &&
             place.column - 1 <= std::ranges::count_if(take_until(rest, '\n'), starts_character),
         "its column is in the line");
}

bool lies_within(const View& view, const Shape& lengths, std::uint64_t count) {
  std::int64_t lowest = view.offset;
  std::int64_t highest = view.offset;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    const std::int64_t reach = view.strides[axis] * static_cast<std::int64_t>(lengths[axis] - 1);
    lowest += std::min<std::int64_t>(reach, 0);
    highest += std::max<std::int64_t>(reach, 0);
  }
  return lowest >= 0 && static_cast<std::uint64_t>(highest) < count;
}

void check_reads(const Pass& pass, const DeviceFacts& device, Budget& budget) {
  const Pieces pieces(pass, device);
  const std::optional<Piece> piece = pieces.starting_at(0);
  if (!piece) return;
  for (const Pass::Load& load : pass.loads)
    expect(lies_within(load.view, pass.lengths, load.array.count()), "a pass reads within its arrays");
  Plan plan;
  const std::vector<Placed> places = place_loads(pass, pieces, *piece, plan, device, budget);
  for (std::size_t k = 0; k < places.size(); ++k) {
    const std::uint64_t count =
        plan.buffers.at(places[k].buffer.index).bytes / size_of(pass.loads[k].array.dtype);
    expect(lies_within(places[k].view, piece->lengths, count), "a piece reads within its buffers");
  }
}

void interpret_request(const Request& request, const DeviceFacts& device, Budget& budget) {
  std::uint64_t steps = 0;
  const auto run = [&](const Pass& pass, const Purpose&) {
    check_reads(pass, device, budget);
    steps += pass.count() * pass.terms.size();
    if (pass.reduction) steps += steps_per_result * count_of(pass.result().shape);
    if (steps > most_host_steps) throw Problem(Code::Cancelled, "The job was cancelled.");
    return run_on_host(pass, budget);
  };
  for (const Output& output :
       compute(computation_of_expressions(request, device, budget), true, budget, run)) {
    expect(output.array.block->size() == bytes_of(output.array.dtype, output.array.shape),
           "an output has the bytes of its shape");
  }
}

void plan_request(const Request& request, const DeviceFacts& device, Budget& budget) {
  PretendSession session(device, budget);
  const Task task = bind(request, device, budget);
  job_body({.op = request.op,
            .status = JobStatus::Done,
            .inputs = task.inputs,
            .outcome = std::make_shared<Outcome>(task.run(session))});
}

}  // namespace

void expression_target(std::string_view input) {
  if (input.find('\0') != input.npos) return;  // which no field may hold
  const Texts texts = texts_of(input);
  CheckedBudget budget;
  std::optional<Request> request;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Problem& problem) {
      check_refusal(problem, texts);
    }
  };
  attempt([&] { request = eval_request_of(texts, budget); });
  if (!request) return;
  const DeviceFacts device = pretend_facts(input.size());
  attempt([&] { plan_request(*request, device, budget); });
  attempt([&] { interpret_request(*request, device, budget); });
}

}  // namespace clserve::fuzz
