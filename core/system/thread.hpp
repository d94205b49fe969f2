#pragma once

#include <functional>

namespace clserve {

// Runs `work` on a new, detached thread. Its stack is small, so that a thousand fit in 32 bits of
// address space. Throws std::system_error if the system has no thread to give.
void spawn_thread(std::function<void()> work);

}  // namespace clserve
