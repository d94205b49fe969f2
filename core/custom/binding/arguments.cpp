#include "custom/binding/arguments.hpp"

#include <algorithm>

#include "custom/binding/images.hpp"
#include "formats/elements.hpp"
#include "model/numbers/element.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

using TypeKind = ParameterType::Kind;
using LastAxis = ArraySpec::LastAxis;

constexpr std::uint64_t largest_struct_by_value = 64 << 10;
constexpr std::uint64_t widest_alignment = 128;

Problem other_dtype(const Passing& passing, DType given) {
  const ArgumentSpec& spec = passing.spec;
  const std::string as_bytes =
      str::format("set `{}.reinterpret` to true to pass its bytes as they are", spec.field);
  if (passing.type.kind == TypeKind::Struct)
    return passing.refusal(
        str::format(R"(is {}, but its parameter takes {}. Give {{"fields": {{...}}}}, or {}.)",
                    name_of(given), passing.type.name, as_bytes));
  const DType wanted = passing.type.value.dtype;
  const std::string cause =
      str::format("is {}, but its parameter takes {}.", name_of(given), name_of(wanted));
  const std::string converted =
      str::format("`{}.dtype` to {}{}", spec.field, name_of(wanted), spec.data ? " to convert it" : "");
  if (passing.role == Role::Value) return passing.refusal(str::format("{} Set {}.", cause, converted));
  if (size_of(wanted) == 1)
    return passing.refusal(
        str::format("{} If the kernel casts the pointer, {}. Only if it reads each value as a byte, set {}.",
                    cause, as_bytes, converted));
  return passing.refusal(
      str::format("{} Set {}. Or, if the kernel casts the pointer, {}.", cause, converted, as_bytes));
}

// Whether its sizes count structs, which leave the job as bytes.
bool counts_structs(const Passing& passing) {
  const ArgumentSpec& spec = passing.spec;
  return passing.type.kind == TypeKind::Struct && !spec.data && spec.formulas.empty() && !spec.dtype;
}

LastAxis last_axis_of(const ArgumentSpec& spec) {
  return spec.data ? spec.data->last_axis : LastAxis::Numbers;
}

void check_last_axis(const Passing& passing) {
  const ArgumentSpec& spec = passing.spec;
  const ParameterType& type = passing.type;
  if (spec.reinterpret) return;
  if (last_axis_of(spec) == LastAxis::Record) {
    throw passing.refusal(
        str::format("holds records. Set `{0}.reinterpret` to true to pass their bytes as they are, or choose "
                    "numbers among them with `{1}.column` or `{1}.columns`.",
                    spec.field, spec.data->field));
  }
  if (last_axis_of(spec) == LastAxis::Complex && type.kind != TypeKind::Unknown &&
      (type.kind != TypeKind::Numbers || type.value.width != 2)) {
    throw passing.refusal(
        str::format("holds complex numbers, which suit float2 or double2. Declare the parameter so, or set "
                    "`{}.reinterpret` to true to pass their bytes as they are.",
                    spec.field));
  }
}

DType dtype_for(const Passing& passing) {
  check_last_axis(passing);
  const ArgumentSpec& spec = passing.spec;
  const std::optional<DType> given = given_dtype(spec);
  const TypeKind kind = passing.type.kind;
  if (spec.normalized && kind != TypeKind::Image)
    throw passing.refusal("has `normalized`, which is only for an image.");
  if (kind == TypeKind::Image) return given.value_or(DType::Float32);
  if (counts_structs(passing)) return DType::UInt8;
  if (given && (spec.reinterpret || kind == TypeKind::Unknown)) return *given;
  if (spec.reinterpret)
    throw passing.refusal("needs a `dtype` beside `reinterpret`, to say what its bytes are.");
  if (kind == TypeKind::Unknown) {
    throw passing.refusal(passing.parameter
                              ? "needs a `dtype`, since a void pointer has none."
                              : "needs a `dtype`, since this driver does not report parameters' types.");
  }
  if (kind == TypeKind::Struct && !given)
    throw passing.refusal(
        str::format(R"(is for a struct, {}. Give its values by name: {{"fields": {{...}}}}.)",
                    str::quote(passing.type.name)));
  if (given && (kind == TypeKind::Struct || given != passing.type.value.dtype))
    throw other_dtype(passing, *given);
  return passing.type.value.dtype;
}

DType checked_dtype(const Passing& passing, const DeviceFacts& device) {
  const DType dtype = dtype_for(passing);
  if (size_of(dtype) < 8 || passing.spec.reinterpret || (is_float(dtype) ? device.fp64 : device.int64))
    return dtype;
  throw passing.refusal(str::format("is {}, but {} has no {}. Use a 32-bit type, or another `device`.",
                                    name_of(dtype), device.name,
                                    is_float(dtype) ? "fp64" : "64-bit integers"));
}

// How many scalars a by-value argument takes.
std::uint32_t value_room(const Passing& passing, const Shape& shape) {
  const std::uint64_t count = count_of(shape);
  const ValueType declared = passing.type.value;
  if (passing.type.kind == TypeKind::Unknown) {
    if (shape.size() <= 1 && std::ranges::count(vector_widths, count) != 0) return count == 3 ? 4 : count;
    throw passing.refusal("must be a number, or a list of 2, 3, 4, 8 or 16 for a vector type.");
  }
  if (declared.width == 1) {
    if (shape.empty()) return 1;
    throw passing.refusal("must be one number, not an array.");
  }
  if (shape.size() == 1 && (count == declared.width || count == declared.room())) return declared.room();
  throw passing.refusal(
      str::format("must be a list of {} numbers, for a {}.", declared.width, opencl_name(declared)));
}

void check_whole_vectors(const Passing& passing, const Shape& shape) {
  const ValueType type = passing.type.value;
  const bool packs_triples = type.width == 3 && shape.size() > 1 && shape.back() == 3;
  if (passing.spec.reinterpret || (count_of(shape) % type.room() == 0 && !packs_triples)) return;
  throw passing.refusal(
      str::format("has the shape {}. Sizes count scalars, and each {} takes the room of {}.",
                  clserve::to_string(shape), opencl_name(type), type.room()));
}

// 0 if unknown.
std::uint64_t element_bytes(const ParameterType& type, const Structs& structs) {
  if (type.kind == TypeKind::Struct) return structs.size_of(type.name);
  return type.kind == TypeKind::Numbers ? type.value.room() * size_of(type.value.dtype) : 0;
}

}  // namespace

std::optional<DType> given_dtype(const ArgumentSpec& spec) {
  return spec.dtype || !spec.data ? spec.dtype : own_dtype(*spec.data);
}

const Operand& Operands::of(const ArraySpec& spec, DType dtype) {
  const std::pair key(&spec, dtype);
  if (!known_.contains(key)) known_.emplace(key, bind_operand(spec, dtype, budget_));
  return known_.at(key);
}

ValueArgument ArgumentBinder::value(const Passing& passing) const {
  const ArgumentSpec& spec = passing.spec;
  const std::uint64_t size = element_bytes(passing.type, structs);
  if (size > largest_struct_by_value)
    throw passing.refusal(
        str::format("takes {} bytes, which is too many to pass by value. Pass a pointer to it.", size));
  if (!spec.records.empty()) {
    if (spec.is_list) throw passing.refusal("must be one struct, not a list.");
    std::string bytes(size, '\0');
    structs.fill(bytes.data(), passing.type.name, spec.records.front(), formulas);
    return {std::move(bytes)};
  }
  const DType dtype = checked_dtype(passing, session.device());
  const Shape shape = formulas.shape_of(spec);
  const bool as_bytes = spec.reinterpret && (size > 0 || bytes_of(dtype, shape) <= largest_struct_by_value);
  if (as_bytes && size > 0 && bytes_of(dtype, shape) != size)
    throw passing.refusal(
        str::format("has {} bytes, but its parameter takes {} on this device, with any padding.",
                    bytes_of(dtype, shape), size));
  const std::uint64_t room = (as_bytes ? count_of(shape) : value_room(passing, shape)) * size_of(dtype);
  std::string bytes;
  if (spec.data) bytes = materialize(operands.of(*spec.data, dtype), session.budget()).block->bytes();
  bytes.resize(room);
  for (std::size_t i = 0; i < spec.formulas.size(); ++i)
    write_element(dtype, bytes.data(), i, formulas.bits(spec.formulas[i], dtype));
  return {std::move(bytes)};
}

std::pair<LocalArgument, std::uint64_t> ArgumentBinder::local(const Passing& passing) const {
  const DType dtype = checked_dtype(passing, session.device());
  Shape shape = formulas.shape_of(passing.spec);
  if (count_of(shape) == 0) throw passing.refusal("must hold at least one element.");
  check_whole_vectors(passing, shape);
  const std::uint64_t size = std::max(element_bytes(passing.type, structs), size_of(dtype));
  if (counts_structs(passing)) shape.push_back(size);
  return {{bytes_of(dtype, shape)}, std::min(size & (0 - size), widest_alignment)};
}

JobBuffer ArgumentBinder::buffer(const ArgumentSpec& spec, DType dtype) const {
  JobBuffer buffer{&spec, dtype, formulas.shape_of(spec)};
  if (spec.data) buffer.data = operands.of(*spec.data, dtype);
  buffer.is_output = spec.is_output();
  buffer.is_written = buffer.is_output || !spec.data;
  return buffer;
}

JobBuffer ArgumentBinder::buffer(const Passing& passing) const {
  const ArgumentSpec& spec = passing.spec;
  const DType dtype = checked_dtype(passing, session.device());
  const Shape shape = formulas.shape_of(spec);
  check_whole_vectors(passing, shape);
  const std::optional<Image> image = passing.type.kind == TypeKind::Image
                                         ? std::optional(image_for(passing, dtype, shape, session.device()))
                                         : std::nullopt;
  JobBuffer bound = buffer(spec, dtype);
  bound.image = image;
  const std::uint64_t size = element_bytes(passing.type, structs);
  if (!counts_structs(passing)) {
    if (last_axis_of(spec) == LastAxis::Record && passing.type.kind == TypeKind::Struct &&
        shape.back() != size) {
      session.warn(str::format(
          "`{}` has records of {} bytes, but {} takes {} on this device. Give the dtype the "
          "struct's `offsets` and `itemsize`: each field is aligned to its size, and a vector of 3 takes the "
          "room of 4. NumPy's align=True does that only if the struct has no vectors.",
          spec.field, shape.back(), passing.type.name, size));
    } else if (spec.reinterpret && size > 0 && bound.bytes() % size != 0) {
      session.warn(
          str::format("`{}` has {} bytes, which is no multiple of the {} that each element of its parameter "
                      "takes on this device. Check its padding.",
                      spec.field, bound.bytes(), size));
    }
    return bound;
  }
  bound.struct_type = passing.type.name;
  bound.shape.push_back(size);
  check_shape(bound.shape, spec.field);
  if (spec.records.empty()) return bound;
  const std::shared_ptr<Block> block = Block::create(session.budget(), bound.bytes());
  for (std::size_t i = 0; i < spec.records.size(); ++i)
    structs.fill(block->data() + i * size, passing.type.name, spec.records[i], formulas);
  bound.data = {spec.field, dtype, bound.shape, block};
  return bound;
}

void ArgumentBinder::check_suits(const JobBuffer& buffer, const Passing& passing) const {
  const ParameterType& type = passing.type;
  if (!passing.parameter) return;
  if (buffer.image.has_value() != (type.kind == TypeKind::Image))
    throw passing.refusal(
        "is an image to one kernel and a buffer to another. Give each its own argument, and copy between "
        "them with a kernel.");
  if (passing.parameter->space == Parameter::Space::Constant &&
      buffer.bytes() > session.device().max_constant_buffer) {
    throw invalid(passing.spec.field, str::format("`{}` takes {} bytes, but a constant buffer on {} holds at "
                                                  "most {}. Declare the parameter `global const`.",
                                                  passing.spec.field, buffer.bytes(), session.device().name,
                                                  session.device().max_constant_buffer));
  }
  if (passing.spec.reinterpret || buffer.image || type.kind == TypeKind::Unknown) return;
  if (type.name == buffer.struct_type && (type.kind == TypeKind::Struct || type.value.dtype == buffer.dtype))
    return;
  throw passing.refusal(str::format(
      "holds {}, but the parameter {} takes {}. Give each type its own buffer, and convert with an `expr` "
      "step. Or set `{}.reinterpret` and a `dtype` to pass its bytes as they are.",
      buffer.struct_type.empty() ? name_of(buffer.dtype) : buffer.struct_type, passing.parameter->name,
      type.name.empty() ? name_of(type.value.dtype) : type.name, passing.spec.field));
}

}  // namespace clserve::user_kernel
