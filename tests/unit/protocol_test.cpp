#include <sys/socket.h>

#include <cmath>
#include <future>
#include <random>

#include "catch.hpp"
#include "protocol/channel.hpp"

using namespace clserve;

TEST_CASE("a plan crosses a channel with its blocks, and its results come back") {
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  protocol::Channel daemon{Descriptor(ends[0])};
  protocol::Channel worker{Descriptor(ends[1])};

  Budget budget;
  const std::string large(100000, 'x');
  const auto small_result = Block::create(budget, 8);
  const auto large_result = Block::create(budget, large.size());
  Plan plan;
  plan.add(Buffer{3, Buffer::Source{Block::copy_of(budget, "abc")}, Buffer::Destination{small_result, 2}});
  plan.add(Buffer{large.size(), Buffer::Source{Block::copy_of(budget, large), 0, true},
                  Buffer::Destination{large_result}});
  plan.launches.push_back({plan.add(Program{"source"}), "name", {BufferArgument{1}, by_value(7)}, {4, 2}});
  daemon.send(protocol::Question{protocol::Run{9, plan}});

  const auto run = std::get<protocol::Run>(worker.receive_question());
  const Plan& arrived = run.plan;
  CHECK(run.serial == 9);
  CHECK(arrived.programs == plan.programs);
  CHECK(arrived.launches.at(0).global == std::vector<std::uint64_t>{4, 2});
  CHECK(arrived.buffers.at(1).source->block->id() == plan.buffers[1].source->block->id());
  for (const Buffer& buffer : arrived.buffers) {
    buffer.source->block->bytes().copy(buffer.destination->block->data() + buffer.destination->offset,
                                       buffer.bytes);
  }
  worker.send(protocol::Answer{protocol::Ran{{{1.5}}, protocol::collect_small_results(arrived)}});

  auto ran = std::get<protocol::Ran>(daemon.receive_answer());
  CHECK(protocol::deliver_results(plan, ran));
  CHECK(small_result->bytes() == std::string_view("\0\0abc\0\0\0", 8));
  CHECK((large_result->bytes() == large));
  ran.small_results[0] += "more";
  CHECK_FALSE(protocol::deliver_results(plan, ran));
}

TEST_CASE("a damaged answer is refused, or read as some answer whose enums are in range") {
  Problem problem(Code::BuildFailed, "detail", "field");
  problem.diagnostics = {{1, 2, "error", "message"}};
  const std::string sound = protocol::encode(protocol::Answer{protocol::Failed{problem}}).bytes;
  for (std::size_t size = 0; size < sound.size(); ++size) {
    CHECK_THROWS_AS(protocol::decode_answer(sound.substr(0, size)), protocol::Broken);
  }

  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string damaged = sound;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      const protocol::Answer answer = protocol::decode_answer(damaged);
      if (const auto* failed = std::get_if<protocol::Failed>(&answer)) facts_of(failed->problem.code);
    } catch (const protocol::Broken&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("a well-formed answer is refused if it cannot be true") {
  const auto refused = [](const protocol::Answer& answer) {
    try {
      protocol::decode_answer(protocol::encode(answer).bytes);
      return false;
    } catch (const protocol::Broken&) {
      return true;
    }
  };
  const auto built = [](std::uint32_t count, std::size_t described, std::vector<std::uint64_t> required) {
    return protocol::Built{{{{"k", count, std::vector<Parameter>(described), 64, std::move(required)}}}};
  };
  CHECK_FALSE(refused(built(2, 2, {})));
  CHECK_FALSE(refused(built(0, 0, {8, 1, 1})));
  CHECK(refused(built(2, 1, {})));
  CHECK(refused(built(1, 2, {})));
  CHECK(refused(built(0, 0, {8})));
  CHECK(refused(built(0, 0, {8, 1, 1, 1})));

  CHECK_FALSE(refused(protocol::Ran{{{0, 0.001, 86'400e6}}}));
  for (const double us : {-1.0, -0.0, 5e-324, 1.7e308, std::nan("")}) {
    CHECK(refused(protocol::Ran{{{1, us}}}));
    CHECK(refused(protocol::Programs{{{.build_us = us}}}));
  }
}

TEST_CASE("a long answer arrives whole") {
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  protocol::Channel worker{Descriptor(ends[1])};
  std::string log;
  while (log.size() < 2'500'000) log += std::to_string(log.size());
  const auto sending = std::async(std::launch::async, [&] {
    worker.send(protocol::Answer{protocol::Built{{{}, log}}});
  });
  protocol::Channel daemon{Descriptor(ends[0])};
  CHECK((std::get<protocol::Built>(daemon.receive_answer()).info.build_log == log));
}
