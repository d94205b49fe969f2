#include "system/log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <utility>

#include "system/files.hpp"
#include "system/str.hpp"
#include "system/thread.hpp"

namespace clserve::log {
namespace {

constexpr std::size_t most_waiting_bytes = 1 << 20;
constexpr std::chrono::seconds longest_flush{1};

std::atomic<Level> least_level = Level::Info;

std::string timestamp() {
  std::timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  std::tm utc{};
  std::array<char, 32> seconds{};
  std::strftime(seconds.data(), seconds.size(), "%Y-%m-%dT%H:%M:%S", ::gmtime_r(&now.tv_sec, &utc));
  return str::format("{}.{:03}Z", seconds.data(), now.tv_nsec / 1'000'000);
}

std::string line_of(Level level, std::string_view message) {
  constexpr std::array names{"debug", "info", "warning", "error"};
  std::string line = str::format("{} {} ", timestamp(), names.at(static_cast<std::size_t>(level)));
  for (const unsigned char byte : message) {
    if (byte < 0x20 || byte == 0x7f) {
      line += str::format("\\x{:02x}", byte);
    } else {
      line += static_cast<char>(byte);
    }
  }
  return line += '\n';
}

// Takes lines to standard error. Making that non-blocking would do the same to every process that shares it,
// so a thread does the waiting.
class LineWriter {
 public:
  void add(std::string line) {
    const std::lock_guard lock(mutex_);
    if (!in_background_) return deliver(line);
    if (waiting_bytes_ >= most_waiting_bytes) {
      ++dropped_;
      return;
    }
    waiting_bytes_ += line.size();
    waiting_.push_back(std::move(line));
    changed_.notify_all();
  }

  void go_to_background() {
    const std::lock_guard lock(mutex_);
    if (!in_background_) spawn_thread([this] { deliver_for_ever(); });
    in_background_ = true;
  }

  void flush() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, longest_flush, [this] { return waiting_bytes_ == 0; });
  }

  std::uint64_t dropped() const { return dropped_; }

 private:
  [[noreturn]] void deliver_for_ever() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [this] { return !waiting_.empty(); });
      const std::vector<std::string> lines = std::exchange(waiting_, {});
      const std::size_t bytes = waiting_bytes_;
      lock.unlock();
      for (const std::string& line : lines) deliver(line);
      lock.lock();
      waiting_bytes_ -= bytes;
      changed_.notify_all();
    }
  }

  void deliver(std::string_view line) {
    if (write_all(STDERR_FILENO, line)) return report_drops();
    ++dropped_;
  }

  void report_drops() {
    const std::uint64_t unreported = dropped_ - reported_;
    if (unreported == 0) return;
    const std::string notice =
        str::format("dropped {} of the log's lines, as standard error did not take them", unreported);
    if (write_all(STDERR_FILENO, line_of(Level::Warning, notice))) reported_ += unreported;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool in_background_ = false;
  std::vector<std::string> waiting_;
  std::size_t waiting_bytes_ = 0;  // also of those that are being delivered
  std::atomic<std::uint64_t> dropped_ = 0;
  std::uint64_t reported_ = 0;  // belongs to whoever delivers
};

LineWriter& line_writer() {
  // Never destroyed: threads may still log while the process exits.
  static auto* const instance = new LineWriter;
  return *instance;
}

}  // namespace

void set_level(Level level) { least_level = level; }

bool enabled(Level level) { return level >= least_level; }

void write(Level level, std::string_view message) {
  if (enabled(level)) line_writer().add(line_of(level, message));
}

NeverBlock::NeverBlock() {
  // A file waits for no reader, and written at once it has the last lines before a crash.
  struct stat stream {};
  if (::fstat(STDERR_FILENO, &stream) != 0 || !S_ISREG(stream.st_mode)) line_writer().go_to_background();
}

NeverBlock::~NeverBlock() { flush(); }

void flush() { line_writer().flush(); }

std::uint64_t dropped_lines() { return line_writer().dropped(); }

}  // namespace clserve::log
