#include "formats/npy.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "formats/elements.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::size_t longest_npy_header = 64 * 1024;

Problem damaged_npy(std::string_view field, std::string_view cause) {
  return invalid(field,
                 str::format("The header of the .npy file '{}' is damaged: {}. Write the file again with "
                             "numpy.save, and send it unchanged.",
                             field, cause));
}

Problem unusable_npy(std::string_view field, std::string_view content) {
  return invalid(field,
                 str::format("The .npy file '{}' holds {}. Save plain integers or floats of up to 64 bits, "
                             "for example with astype('float64').",
                             field, content));
}

std::string type_code(DType dtype) { return facts_of(dtype).kind + std::to_string(size_of(dtype)); }

std::string_view without_byte_order(std::string_view code) {
  return code.substr(code.find_first_of("<>|=") == 0);
}

std::optional<DType> dtype_with_code(std::string_view code) {
  if (code == "b1" || code == "?") return DType::UInt8;
  for (const DTypeFacts& facts : dtype_table) {
    if (type_code(facts.dtype) == code) return facts.dtype;
  }
  return std::nullopt;
}

// Reads the header's Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class HeaderParser {
 public:
  HeaderParser(std::string_view text, std::string_view field, bool is_utf8)
      : rest_(text), field_(field), is_utf8_(is_utf8) {}

  NpyHeader parse() {
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      if (std::erase(missing, key) == 0) throw damaged_npy(field_, "it has the extra key " + str::quote(key));
      expect(":");
      if (key == "descr") read_type();
      if (key == "fortran_order") read_order();
      if (key == "shape") read_shape();
      if (!take(",") && !rest_.starts_with('}')) throw unexpected();
    }
    if (!missing.empty()) throw damaged_npy(field_, "it lacks " + str::quote(missing[0]));
    if (!rest_.empty() && !rest_.starts_with('#')) throw unexpected();
    return header_;
  }

 private:
  void read_type() {
    if (take("[")) {
      header_.record_bytes = read_fields(header_.fields, 0);
      if (header_.record_bytes == 0) throw unusable_npy(field_, "empty records");
      return;
    }
    const std::string_view written = quoted();
    const std::string_view code = without_byte_order(written);
    header_.big_endian = written.starts_with('>');
    header_.boolean = code == "b1" || code == "?";
    if (const std::optional<DType> dtype = dtype_with_code(code)) {
      header_.dtype = *dtype;
      return;
    }
    if (code == "c8" || code == "c16") return become_complex(code == "c8" ? DType::Float32 : DType::Float64);
    switch (code.empty() ? ' ' : code[0]) {
      case 'O': throw unusable_npy(field_, "Python objects");
      case 'S':
      case 'U': throw unusable_npy(field_, "strings");
      case 'V': throw unusable_npy(field_, "records of raw bytes");
      case 'c': throw unusable_npy(field_, "complex numbers");
      case 'M':
      case 'm': throw unusable_npy(field_, "dates or times");
      default: throw unusable_npy(field_, "the unsupported dtype " + str::quote(code));
    }
  }

  void become_complex(DType part) {
    header_.complex = true;
    header_.dtype = part;
    header_.fields = {{"real", 0, part, header_.big_endian},
                      {"imag", size_of(part), part, header_.big_endian}};
    header_.record_bytes = 2 * size_of(part);
  }

  // The rest of [('t', '<M8[s]'), ('v', '<f4'), ('at', '<f4', (3,))]. Gives the bytes of one record.
  std::uint64_t read_fields(std::vector<RecordField>& fields, int depth) {
    constexpr int most_nesting = 16;
    constexpr std::uint64_t longest_record = std::uint64_t{1} << 31;
    if (depth > most_nesting) throw unusable_npy(field_, "records that are nested too deeply");
    std::uint64_t offset = 0;
    while (!take("]")) {
      expect("(");
      RecordField field{read_field_name(), offset};
      expect(",");
      std::vector<RecordField> inner;
      Shape lengths{take("[") ? read_fields(inner, depth + 1) : read_field_type(field)};
      if (take(",")) {
        read_lengths(lengths);
        field.dtype.reset();
      }
      expect(")");
      if (count_of(lengths) > longest_record - offset) throw damaged_npy(field_, "its records overflow");
      offset += count_of(lengths);
      if (!field.name.empty()) fields.push_back(std::move(field));  // else it is padding
      if (!take(",") && !rest_.starts_with(']')) throw unexpected();
    }
    return offset;
  }

  std::string read_field_name() {
    const bool has_title = take("(");
    if (has_title) {
      quoted();
      expect(",");
    }
    const std::string_view written = quoted();
    if (has_title) expect(")");
    if (is_utf8_) return std::string(written);
    std::string name;
    for (const unsigned char latin1 : written) {
      if (latin1 >= 0x80) name += static_cast<char>(0xC0 | latin1 >> 6);
      name += static_cast<char>(latin1 >= 0x80 ? latin1 & 0xBF : latin1);
    }
    return name;
  }

  // Gives its bytes.
  std::uint64_t read_field_type(RecordField& field) {
    const std::string_view written = quoted();
    const std::string_view code = without_byte_order(written);
    if (code.empty() || code[0] == 'O') throw unusable_npy(field_, "Python objects");
    field.dtype = dtype_with_code(code);
    field.big_endian = written.starts_with('>');
    std::uint32_t length = 1;
    if (std::from_chars(code.data() + 1, code.data() + code.size(), length).ec != std::errc() && !field.dtype)
      throw unusable_npy(field_, "the unsupported dtype " + str::quote(code));
    return std::uint64_t{length} * (code[0] == 'U' ? 4 : 1);
  }

  void read_order() {
    header_.fortran_order = take("True");
    if (!header_.fortran_order) expect("False");
  }

  void read_shape() {
    read_lengths(header_.shape);
    check_shape(header_.shape, field_);
  }

  void read_lengths(Shape& lengths) {
    expect("(");
    while (!take(")")) {
      std::uint64_t length = 0;
      const auto [last, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error == std::errc::result_out_of_range) throw damaged_npy(field_, "its shape overflows");
      if (error != std::errc()) throw damaged_npy(field_, "its shape is not a tuple of lengths");
      lengths.push_back(length);
      rest_.remove_prefix(last - rest_.data());
      take("L");  // Python 2 wrote it
      if (!take(",") && !rest_.starts_with(')')) throw unexpected();
    }
  }

  std::string_view quoted() {
    rest_ = str::trim(rest_);
    const bool opened = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t close = opened ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (close == std::string_view::npos) throw unexpected();
    const std::string_view content = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return content;
  }

  bool take(std::string_view token) {
    rest_ = str::trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_ = str::trim(rest_.substr(token.size()));
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) throw unexpected();
  }

  Problem unexpected() const {
    return damaged_npy(field_,
                       rest_.empty() ? "it ends too soon" : "it cannot be read at " + str::quote(rest_));
  }

  std::string_view rest_;
  std::string_view field_;
  bool is_utf8_;
  NpyHeader header_;
};

std::size_t length_field_bytes(std::string_view preamble) { return preamble[npy_magic.size()] == 1 ? 2 : 4; }

void swap_bytes(Block& values, std::uint64_t size) {
  if (size == 2) {
    for (auto& value : values.as<std::uint16_t>()) value = __builtin_bswap16(value);
  } else if (size == 4) {
    for (auto& value : values.as<std::uint32_t>()) value = __builtin_bswap32(value);
  } else if (size == 8) {
    for (auto& value : values.as<std::uint64_t>()) value = __builtin_bswap64(value);
  }
}

// The first axis is contiguous in `from` and the last in `to`, so those two are copied in tiles that
// stay in the cache, once for each place along the axes between them.
template <class T>
void to_c_order(const T* from, T* to, const Shape& shape) {
  constexpr std::uint64_t tile = 32;
  const std::uint64_t rows = shape.front();
  const std::uint64_t columns = shape.back();
  const std::uint64_t planes = count_of(shape) / rows / columns;
  for (std::uint64_t plane = 0; plane < planes; ++plane) {
    std::uint64_t from_plane = 0;
    std::uint64_t rest = plane;
    for (std::size_t axis = shape.size() - 2; axis > 0; --axis) {
      from_plane = from_plane * shape[axis] + rest % shape[axis];
      rest /= shape[axis];
    }
    for (std::uint64_t left = 0; left < columns; left += tile) {
      for (std::uint64_t row = 0; row < rows; ++row) {
        for (std::uint64_t column = left; column < std::min(left + tile, columns); ++column) {
          to[(row * planes + plane) * columns + column] = from[(column * planes + from_plane) * rows + row];
        }
      }
    }
  }
}

}  // namespace

std::size_t npy_header_size(std::string_view preamble, std::string_view field) {
  const int version = static_cast<unsigned char>(preamble[npy_magic.size()]);
  if (version < 1 || version > 3)
    throw damaged_npy(field, str::format("its version is {}, not 1, 2 or 3", version));
  std::uint32_t length = 0;
  std::memcpy(&length, preamble.data() + npy_magic.size() + 2, length_field_bytes(preamble));
  if (length < 2 || length > longest_npy_header) {
    throw damaged_npy(field, str::format("it claims to be {} long", str::byte_size(length)));
  }
  return npy_magic.size() + 2 + length_field_bytes(preamble) + length;
}

NpyHeader parse_npy_header(std::string_view bytes, std::string_view field) {
  return HeaderParser(bytes.substr(npy_magic.size() + 2 + length_field_bytes(bytes)), field,
                      bytes[npy_magic.size()] == 3)
      .parse();
}

Array npy_array(const NpyHeader& header, std::shared_ptr<Block> values, Budget& budget) {
  Shape long_axes = header.shape;
  std::erase(long_axes, 1);
  const bool transposed = header.fortran_order && long_axes.size() > 1 && values->size() > 0;
  if (header.big_endian || header.boolean || transposed) values->prefault(0, values->size());
  if (header.big_endian) swap_bytes(*values, size_of(header.dtype));
  if (header.boolean) {
    for (auto& value : values->as<std::uint8_t>()) value = value != 0;
  }
  Shape shape = header.shape;
  if (header.complex) shape.push_back(2);
  if (!transposed) return {header.dtype, shape, std::move(values)};

  const std::shared_ptr<Block> ordered = Block::create(budget, values->size());
  ordered->prefault(0, ordered->size());
  const auto reorder = [&]<class T>(T) {
    to_c_order(values->as<T>().data(), ordered->as<T>().data(), long_axes);
  };
  if (!header.complex) {
    visit_dtype(header.dtype, reorder);
  } else if (header.dtype == DType::Float32) {
    reorder(std::array<float, 2>{});
  } else {
    reorder(std::array<double, 2>{});
  }
  return {header.dtype, shape, ordered};
}

std::string npy_header(DType dtype, const Shape& shape) {
  const std::string lengths = to_string(shape);
  std::string text = str::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 size_of(dtype) == 1 ? '|' : '<', type_code(dtype),
                                 lengths.substr(1, lengths.size() - 2), shape.size() == 1 ? "," : "");
  constexpr std::size_t preamble = npy_magic.size() + 4;
  constexpr std::size_t alignment = 64;
  text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ').append(1, '\n');
  const std::string version_and_length{1, 0, static_cast<char>(text.size()),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(npy_magic) + version_and_length + text;
}

}  // namespace clserve
