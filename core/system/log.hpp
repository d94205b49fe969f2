// The log, on standard error. A message is always one line: control characters in it are escaped.
#pragma once

#include <cstdint>
#include <string_view>

namespace clserve::log {

enum class Level { Debug, Info, Warning, Error, Off };

void set_level(Level level);
bool enabled(Level level);
void write(Level level, std::string_view message);

inline void debug(std::string_view message) { write(Level::Debug, message); }
inline void info(std::string_view message) { write(Level::Info, message); }
inline void warning(std::string_view message) { write(Level::Warning, message); }
inline void error(std::string_view message) { write(Level::Error, message); }

// Once this is made, writing never waits for the log's reader: lines queue up, and past a bound they are
// dropped. It may start a thread. Its destructor flushes.
struct NeverBlock {
  NeverBlock();
  NeverBlock(const NeverBlock&) = delete;
  ~NeverBlock();
};

// Waits until the queued lines are out, but a second at most.
void flush();

// For want of a reader, or since standard error refused them.
std::uint64_t dropped_lines();

}  // namespace clserve::log
