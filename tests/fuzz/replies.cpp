// The target `reply`: sound jobs go through the daemon's own session and sockets, to a damaged worker.
#include "checks.hpp"
#include "damaged_worker.hpp"
#include "jobs/running/bind.hpp"
#include "jobs/running/job_session.hpp"
#include "pretend_device.hpp"
#include "server/decode/decoder.hpp"
#include "targets.hpp"

namespace clserve::fuzz {
namespace {

constexpr std::array<std::string_view, 16> sound_jobs{
    R"j({"op":"kernel","source":"kernel void k(global float* x, local int* t, int n)","global":4,
         "args":{"x":{"out":4,"expect":[0,0,0,0]},"t":{"local":2},"n":1},"repeat":2})j",
    R"j({"op":"kernel","source":"kernel void k(global real* x, index n) [2,1,1]","global":4,
         "args":{"x":{"inout":[1,2,3,4]},"n":1},"rebuild":true})j",
    R"j({"op":"kernel","source":"kernel void k(global int* x, int n) kernel void r(global int* x, int n)",
         "reference":"r","global":4,"args":[{"out":2,"dtype":"int32"},{"value":1,"dtype":"int32"}]})j",
    R"j({"op":"kernel","source":"kernel void k(global half* x, constant int* c)","global":4,
         "args":{"x":{"out":2},"c":{"generate":"range","n":3}},"sweep":{"defines":{"T":[1,22]}}})j",
    R"j({"op":"kernel","source":"#warning a.cl:1:2: warning: w\nkernel void k()"})j",
    R"j({"op":"kernel","source":"#error a.cl:1:2: error: e"})j",
    R"j({"op":"vector_add","a":[1,2],"b":{"generate":"random","n":2},"verify":true,"repeat":2})j",
    R"j({"op":"sum","a":[1,2,3]})j",
    R"j({"op":"sum","a":[1,2,3],"dtype":"float16"})j",
    R"j({"op":"sum","a":[1,2,3],"dtype":"float32","exact":false,"verify":true})j",
    R"j({"op":"sum","a":[1.5,2,3]})j",
    R"j({"op":"mean","a":[1,2,3],"dtype":"uint8"})j",
    R"j({"op":"mean","a":[1,2,3],"dtype":"float32"})j",
    R"j({"op":"min","a":[1,2,3],"dtype":"float16"})j",
    R"j({"op":"argmax","a":[1.5,2,3]})j",
    R"j({"op":"max","a":{"generate":"range","n":40000},"dtype":"int32"})j",
};

void check_wire(std::string_view bytes) {
  std::string again;
  try {
    again = protocol::encode(protocol::decode_answer(bytes)).bytes;
  } catch (const protocol::Broken&) {
    return;
  }
  expect(protocol::encode(protocol::decode_answer(again)).bytes == again, "an answer reads back");
}

// Whatever the worker says, the job is done or has a Problem. Any other exception would be a 500.
JobState run_job(std::string_view body, Device& device, Budget& budget) {
  JobDecoder decoder(budget, false, body.size());
  decoder.append(body);
  const Request request = decoder.finish();
  Job job({.op = request.op, .inline_limit = request.inline_limit, .arrived = Clock::now()});
  const std::atomic<bool> stopping = false;
  try {
    JobSession session(
        device, job, budget, stopping,
        {.timeout = Seconds(600), .rebuild = request.rebuild, .users_code = request.kernel.has_value()});
    const auto outcome = std::make_shared<Outcome>(bind(request, device.facts, budget).run(session));
    job.end([&](JobState& state) {
      state.status = JobStatus::Done;
      state.outcome = outcome;
    });
  } catch (const Problem& problem) {
    job.fail(problem);
  }
  return job.state();
}

}  // namespace

void reply_target(std::string_view input) {
  check_wire(input);

  Damage damage(input);
  const std::string_view body = sound_jobs[damage.choice() % sound_jobs.size()];
  const DeviceFacts facts = pretend_facts(damage.choice());
  prepare_workers(facts, damage);
  CheckedBudget budget;
  Device device(0, {.facts = facts}, "", Seconds(600), {.enabled = false});
  const std::string response = job_body(run_job(body, device, budget));
  for (const char* no_measure : {R"(_us":")", R"(_us":-)", R"(_gbs":")", R"("progress":")"}) {
    expect(response.find(no_measure) == std::string::npos, "times are numbers, from 0 up: " + response);
  }
  const std::array slots{&device.trusted, &device.guest};
  for (const WorkerSlot* slot : slots) {
    expect(slot->run_queue.length() + slot->build_queue.length() + slot->return_queue.length() == 0,
           "the job has left the queues");
  }
  expect(device.queued_jobs == 0, "the job no longer counts as queued");

  try {
    for (const CachedProgram& program : device.programs())
      expect(program.build_us >= 0 && program.build_us < 1e300, "a build's time is a time");
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): the worker may answer that it failed
  }
  for (const WorkerSlot* slot : slots) {
    if (const auto worker = slot->supervisor.running_worker()) worker->kill();
  }
}

}  // namespace clserve::fuzz
