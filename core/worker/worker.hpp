#pragma once

namespace clserve {

// The life of a worker process: answers the daemon on the descriptors of protocol/messages.hpp, and
// exits when the control socket closes.
[[noreturn]] void run_worker();

}  // namespace clserve
