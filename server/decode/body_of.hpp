#pragma once

namespace clserve {

// Whose fields a body holds: a job's, a function's, or the inputs of a call.
enum class BodyOf { Job, Definition, Call };

}  // namespace clserve
