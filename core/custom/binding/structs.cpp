#include "custom/binding/structs.hpp"

#include <algorithm>
#include <charconv>

#include "custom/compiling/source.hpp"
#include "model/numbers/element.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

using Layouts = std::map<Structs::Key, Structs::Layout>;

constexpr std::size_t most_struct_fields = 4096;

std::string with_first_items(std::string_view path) {
  std::string first;
  for (std::size_t open = path.find('['); open != path.npos; open = path.find('[')) {
    first.append(path.substr(0, open)).append("[0]");
    path.remove_prefix(path.find(']') + 1);
  }
  return first.append(path);
}

// Two lines for each field: one that builds if it exists, and one that builds if it has that shape.
std::string layout_probe(const Layouts& layouts) {
  std::string text;
  for (const auto& [key, layout] : layouts) {
    std::string item =
        str::format("(*(__global {}*)clserve_out){}{}", key.type, key.path.empty() ? "" : ".", key.path);
    text += str::format(
        "{{ unsigned clserve_at = (__global char*)&{} - (__global char*)clserve_out; *clserve_out++ = "
        "clserve_at; }} *clserve_out++ = sizeof({});\n",
        item, item);
    for (std::size_t level = 0; level < key.depth; ++level)
      text += str::format("*clserve_out++ = sizeof({}); ", item += "[0]");
    if (layout.has_numbers)
      text += str::format(
          "*clserve_out++ = (__typeof__({0}))0.5f > 0 && (__typeof__({0}))0.5f < 1 ? 'f' : "
          "(__typeof__({0}))-1 < 0 ? 'i' : 'u';",
          item);
    text += '\n';
  }
  return text + "}\n";
}

Problem refused_field(const Layouts& layouts, std::uint32_t first_line, const Problem& failure) {
  for (const Diagnostic& diagnostic : read_build_log(failure.build_log).diagnostics) {
    const std::uint32_t line = diagnostic.line - first_line;
    if (diagnostic.severity != "error" || line >= 2 * layouts.size()) continue;
    const auto& [key, layout] = *std::next(layouts.begin(), line / 2);
    if (key.path.empty()) {
      return invalid(layout.field,
                     str::format("`{}` is for the type {}, whose size the compiler cannot tell: {}.",
                                 layout.field, str::quote(key.type), diagnostic.message));
    }
    if (line % 2 == 0) {
      return invalid(layout.field, str::format("{} has no field {}. The compiler says: {}", key.type,
                                               str::quote(key.path), diagnostic.message));
    }
    return invalid(
        layout.field,
        str::format("`{}` is {}, which the field {} of {} is not. Give a number for a scalar, a list for a "
                    "vector or an array, and an object for a struct. The compiler says: {}",
                    layout.field, key.depth == 0 ? "a number" : "a list", str::quote(key.path), key.type,
                    diagnostic.message));
  }
  return invalid(
      layouts.begin()->second.field,
      "The compiler would not say how the structs are laid out. Check their fields' names. It says: " +
          read_build_log(failure.build_log).log.substr(0, 300));
}

std::shared_ptr<Block> run_layout_probe(const Layouts& layouts, const Program& program, Session& session) {
  std::uint64_t answers = 0;
  for (const auto& [key, layout] : layouts) answers += 2 + key.depth + layout.has_numbers;
  const std::string opening =
      program.source + " \n\n__kernel void clserve_layout(__global unsigned* clserve_out) {\n";
  Plan plan{.untrusted = true};
  std::shared_ptr<Block> block = Block::create(session.budget(), answers * sizeof(std::uint32_t));
  const BufferArgument out =
      plan.add(Buffer{.bytes = block->size(), .destination = {{block}}, .field = "args"});
  plan.launches.push_back({plan.add(Program{opening + layout_probe(layouts), program.options, true}),
                           "clserve_layout",
                           {out},
                           {1},
                           {1}});
  try {
    session.run(plan);
  } catch (const Problem& problem) {
    throw problem.code == Code::BuildFailed ? refused_field(layouts, line_ends_in(opening) + 1, problem)
                                            : problem;
  }
  return block;
}

}  // namespace

Structs::Structs(const std::vector<Call>& calls, const Program& program, Session& session) {
  for (const Call& call : calls) {
    for (const Passing& passing : call.passings()) {
      if (passing.type.kind != ParameterType::Kind::Struct || passing.role == Role::Null) continue;
      layouts_.try_emplace({passing.type.name}, Layout{passing.spec.field});
      for (const Record& record : passing.spec.records) {
        for (const Record::Member& member : record.members)
          layouts_
              .try_emplace({passing.type.name, with_first_items(member.path), member.shape.size()},
                           Layout{member.field})
              .first->second.has_numbers |= !member.numbers.empty();
      }
    }
  }
  if (layouts_.empty()) return;
  if (layouts_.size() > most_struct_fields)
    throw invalid("args",
                  str::format("A job's structs may have at most {} different fields.", most_struct_fields));
  const std::shared_ptr<Block> answers = run_layout_probe(layouts_, program, session);
  auto answer = answers->as<std::uint32_t>().begin();
  for (auto& [key, layout] : layouts_) {
    layout.offset = *answer++;
    while (layout.sizes.size() <= key.depth) layout.sizes.push_back(*answer++);
    if (layout.has_numbers) layout.dtype = dtype_of(static_cast<char>(*answer++), layout.sizes.back());
  }
}

std::uint64_t Structs::offset_of(const std::string& type, const Record::Member& member) const {
  const std::string& path = member.path;
  std::uint64_t offset = layouts_.at({type, with_first_items(path), member.shape.size()}).offset;
  for (std::size_t open = path.find('['); open != path.npos; open = path.find('[', open + 1)) {
    std::uint64_t index = 0;
    std::from_chars(path.data() + open + 1, path.data() + path.size(), index);
    offset += index * layouts_.at({type, with_first_items(path.substr(0, open)), 1}).sizes[1];
  }
  return offset;
}

void Structs::fill(char* bytes, const std::string& type, const Record& record, Formulas& formulas) const {
  for (const Record::Member& member : record.members) {
    const Layout& layout = layouts_.at({type, with_first_items(member.path), member.shape.size()});
    for (std::size_t level = 0; level < member.shape.size(); ++level) {
      const std::uint64_t room = layout.sizes[level] / std::max<std::uint64_t>(layout.sizes[level + 1], 1);
      if (member.shape[level] > room)
        throw invalid(member.field, str::format("`{}` has {} items, but that field of {} holds {}.",
                                                member.field, member.shape[level], type, room));
    }
    const std::uint64_t start = offset_of(type, member);
    for (std::uint64_t i = 0; i < member.numbers.size(); ++i) {
      std::uint64_t offset = start;
      for (std::uint64_t level = member.shape.size(), rest = i; level-- > 0; rest /= member.shape[level])
        offset += rest % member.shape[level] * layout.sizes[level + 1];
      // The answers came from a user's program, whose macros could have made them anything.
      if (offset + clserve::size_of(layout.dtype) > size_of(type))
        throw invalid(member.field,
                      str::format("`{}` lies outside {}, by what the compiler says.", member.field, type));
      write_element(layout.dtype, bytes + offset, 0, formulas.bits(member.numbers[i], layout.dtype));
    }
  }
}

}  // namespace clserve::user_kernel
