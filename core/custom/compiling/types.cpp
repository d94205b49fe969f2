#include "custom/compiling/types.hpp"

#include <algorithm>

#include "custom/compiling/source.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::size_t no_dtype = dtype_table.size();

bool is_qualifier(std::string_view word) {
  if (word.starts_with("__")) word.remove_prefix(2);
  constexpr std::array<std::string_view, 11> qualifiers{"const",     "volatile",   "restrict",  "global",
                                                        "constant",  "local",      "private",   "signed",
                                                        "read_only", "write_only", "read_write"};
  return std::ranges::count(qualifiers, word) != 0;
}

std::vector<std::string> type_words(std::string_view reported) {
  std::vector<std::string> words;
  // A pointer to rows, "float[4]*", is a pointer to their elements.
  reported = reported.substr(0, reported.find('['));
  while (!reported.empty()) {
    const std::string_view word(reported.begin(), std::ranges::find_if_not(reported, is_word_letter));
    if (!word.empty() && !is_qualifier(word)) words.emplace_back(word);
    reported.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return words;
}

std::string probe_kernel_name(std::size_t index) { return str::format("clserve_type_probe_{}", index); }

// When the compiler knows the type's name.
std::string_view condition_for(ValueType type) {
  if (type.dtype == DType::Float64) return "defined(cl_khr_fp64)";
  if (type.dtype == DType::Float16 && type.width > 1) return "defined(cl_khr_fp16)";
  return size_of(type.dtype) == 8 ? "!defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64)" : "1";
}

// An expression for 16 * dtype + width - 1.
std::string type_code(const std::string& name) {
  std::string terms;
  for (const DTypeFacts& facts : dtype_table) {
    for (const std::uint32_t width : vector_widths) {
      const ValueType type{facts.dtype, width};
      terms +=
          str::format("#if {}\n__builtin_types_compatible_p({}, {}) ? {} :\n#endif\n", condition_for(type),
                      name, opencl_name(type), 16 * static_cast<int>(type.dtype) + width - 1);
    }
  }
  return str::format("{}{}", terms, 16 * no_dtype);
}

}  // namespace

std::string opencl_name(ValueType type) {
  return std::string(facts_of(type.dtype).opencl_name) + (type.width > 1 ? std::to_string(type.width) : "");
}

std::string bare_type_name(std::string_view reported) {
  std::vector<std::string> words = type_words(reported);
  const bool has_unsigned = std::erase(words, "unsigned") != 0;
  if (words.size() == 2 && (words[0] == "short" || words[0] == "long")) std::erase(words, "int");
  if (words.empty()) words.emplace_back("int");
  return (has_unsigned ? "u" : "") + str::join(words, " ");
}

std::optional<ValueType> built_in_type(std::string_view name, std::uint32_t address_bits) {
  const bool wide = address_bits == 64;
  if (name == "size_t" || name == "uintptr_t") return ValueType{wide ? DType::UInt64 : DType::UInt32};
  if (name == "ptrdiff_t" || name == "intptr_t") return ValueType{wide ? DType::Int64 : DType::Int32};
  if (name == "bool") return ValueType{DType::UInt8};
  if (name.starts_with("atomic_")) name.remove_prefix(name.find('_') + 1);
  for (const DTypeFacts& facts : dtype_table) {
    if (!name.starts_with(facts.opencl_name)) continue;
    for (const std::uint32_t width : vector_widths) {
      if (name == opencl_name({facts.dtype, width})) return ValueType{facts.dtype, width};
    }
  }
  return std::nullopt;
}

bool is_image_type(std::string_view name) {
  return name.starts_with("image") && name.ends_with("_t") && name.find("d_") == 6;
}

bool may_be_alias(std::string_view name) {
  const bool is_one_word = name.find(' ') == name.npos;
  return name.starts_with("enum ") ||
         (is_one_word && !is_image_type(name) && name != "sampler_t" && name != "void");
}

Program type_probe(const Program& program, const std::vector<std::string>& names) {
  std::string added = "\n\n";
  for (const std::string_view extension : {"cl_khr_fp64", "cl_khr_fp16"}) {
    added += str::format("#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n#endif\n", extension);
  }
  // The source may have said `#define float double`.
  for (const DTypeFacts& facts : dtype_table) {
    for (const std::uint32_t width : vector_widths)
      added += "#undef " + opencl_name({facts.dtype, width}) + "\n";
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    added += str::format(
        "enum {{ {0}_code =\n{1} }};\n"
        "__kernel __attribute__((reqd_work_group_size({0}_code / 16 + 1, {0}_code % 16 + 1, 1)))\n"
        "void {0}(void) {{}}\n",
        probe_kernel_name(i), type_code(names[i]));
  }
  return {program.source + added, program.options, true};
}

Aliases read_type_probe(const ProgramInfo& probe, const std::vector<std::string>& names) {
  Aliases aliases;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto kernel = std::ranges::find(probe.kernels, probe_kernel_name(i), &KernelInfo::name);
    if (kernel == probe.kernels.end() || kernel->required_local.empty()) continue;
    const std::uint64_t dtype = kernel->required_local[0] - 1;
    const std::uint64_t width = kernel->required_local[1];
    if (dtype >= no_dtype || std::ranges::count(vector_widths, width) == 0) continue;
    aliases[names[i]] = {static_cast<DType>(dtype), static_cast<std::uint32_t>(width)};
  }
  return aliases;
}

}  // namespace clserve::user_kernel
