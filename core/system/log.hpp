// The log, on standard error. A message is always one line: control characters in it are escaped.
#pragma once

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

}  // namespace clserve::log
