#include "custom/binding/buffers.hpp"

#include "custom/binding/built.hpp"
#include "custom/binding/images.hpp"
#include "custom/sanitize/sanitize.hpp"
#include "lower/buffers.hpp"

namespace clserve::user_kernel {
namespace {

// Generators write to buffers, not to images.
Operand image_content(const JobBuffer& buffer, const Operand& start, Budget& budget) {
  Array array = materialize(start, budget);
  if (buffer.lacks_alpha()) array = with_alpha(array, budget);
  return {start.field, array.dtype, array.shape, array.block, start.lasting && !buffer.lacks_alpha()};
}

}  // namespace

Operand start_of(const JobBuffer& buffer, bool over_ones, Budget& budget) {
  if (buffer.data) return *buffer.data;
  const Generator fill{.kind = Generator::Kind::Fill,
                       .n = count_of(buffer.shape),
                       .value = over_ones && buffer.is_output ? "1" : "0"};
  Operand start = bind_operand({buffer.spec->field, fill}, buffer.dtype, budget);
  start.shape = buffer.shape;
  return start;
}

Plan plan_with(const Built& built, const std::vector<JobBuffer>& buffers, const RunOptions& options) {
  Budget& budget = built.session.budget();
  Plan plan{.programs = {built.compiled.program}, .untrusted = true};
  for (const JobBuffer& buffer : buffers) {
    if (buffer.bytes() > 0 && (buffer.data || (options.over_ones && buffer.is_output))) {
      Operand start = start_of(buffer, options.over_ones, budget);
      if (buffer.image) start = image_content(buffer, start, budget);
      if (built.request.sanitize) start.content = materialize(start, budget).block;  // far quicker
      add_to_plan(plan, start, 0, start.count(), built.session.device());
    } else {
      plan.add(Buffer{.bytes = buffer.bytes()});
    }
    Buffer& added = plan.buffers.back();
    added.field = buffer.spec->field;
    added.image = buffer.image;
    added.is_written = buffer.is_written;
  }
  if (built.request.sanitize) sanitize(plan, built);
  return plan;
}

std::optional<Buffer::Destination> destination_for(const JobBuffer& buffer, const RunOptions& options,
                                                   Budget& budget) {
  const bool is_stored = !buffer.spec->store.empty();
  const bool is_wanted = options.wanted == RunOptions::Wanted::All ||
                         (options.wanted == RunOptions::Wanted::Stored && is_stored);
  if (!buffer.is_output || !is_wanted) return std::nullopt;
  return Buffer::Destination{Block::create_for_overwrite(budget, buffer.bytes()), 0,
                             is_stored && !buffer.lacks_alpha()};
}

Output output_of(const JobBuffer& buffer, const std::optional<Buffer::Destination>& filled, Budget& budget) {
  if (filled) filled->block->allow_reuse(budget);
  Array array{buffer.dtype, buffer.shape, filled ? filled->block : nullptr};
  if (filled && buffer.lacks_alpha())
    array = without_alpha({buffer.dtype, buffer.shape_on_device(), filled->block}, budget);
  return {buffer.spec->name, std::move(array), buffer.spec->store};
}

}  // namespace clserve::user_kernel
