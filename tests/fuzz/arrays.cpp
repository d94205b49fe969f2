// The targets `npy` and `text`: files as PUT /v1/arrays/{name} takes them.
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "checks.hpp"
#include "formats/elements.hpp"
#include "formats/npy.hpp"
#include "formats/text/numerals.hpp"
#include "formats/text/pieces.hpp"
#include "formats/writer.hpp"
#include "operands/operand.hpp"
#include "server/decode/decoder.hpp"
#include "system/str.hpp"
#include "targets.hpp"

namespace clserve::fuzz {
namespace {

constexpr std::uint64_t most_elements_as_text = 300;

std::string written(const ArrayView& view, Format format) {
  std::string text;
  write_array(view, format, [&](std::string_view piece) { return !(text += piece).empty(); });
  return text;
}

// The C library is the judge of rounding.
void check_rounding(const Numerals& numerals, const Array& array) {
  if (array.dtype != DType::Float32 && array.dtype != DType::Float64) return;
  std::size_t index = 0;
  for (std::string numeral : split_numerals(numerals)) {
    if (numeral == gap_numeral) numeral = "nan";
    const bool wide = array.dtype == DType::Float64;
    const double ours = wide ? array.block->as<double>()[index++] : array.block->as<float>()[index++];
    const double right = wide ? std::strtod(numeral.c_str(), nullptr) : std::strtof(numeral.c_str(), nullptr);
    expect(std::isnan(right) ? std::isnan(ours) : ours == right && std::signbit(ours) == std::signbit(right),
           "it is rounded rightly: " + numeral);
  }
}

struct Put {
  std::optional<Array> array;
  std::string refusal;
  std::string remarks;  // what is said of a text beside its numbers

  std::string content() const { return array ? written(view_of(*array), Format::Npy) : "refused"; }
};

Put put(Budget& budget, std::string_view query, std::string_view body, Feed how = Feed::Whole,
        bool length_known = true) {
  std::multimap<std::string, std::string> fields;
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    const std::string_view name = take_until(value, '=');
    fields.emplace(name, value);
  }
  try {
    const ArrayStore none;
    ArrayDecoder decoder(budget, none, fields, false, length_known ? body.size() : 0);
    feed(body, how, [&](std::string_view piece) { decoder.append(piece); });
    const ArraySpec spec = decoder.finish();
    const Array array = materialize(bind_operand(spec, natural_dtype(spec), budget), budget);
    expect(array.block->size() == bytes_of(array.dtype, array.shape), "the block fits the shape");
    if (const auto* numerals = std::get_if<Numerals>(&spec.content)) check_rounding(*numerals, array);
    const TextOrigin origin = spec.text.value_or(TextOrigin());
    return {array, "",
            str::format("{} lines, {} gaps. {}", origin.skipped_lines, origin.missing.value_or(0),
                        str::join(spec.warnings))};
  } catch (const Problem& problem) {
    return {std::nullopt, refusal_body(problem)};
  }
}

void check_reading_back(const Array& array) {
  if (array.shape.size() > most_dimensions) return;
  Budget budget;
  const std::string npy = written(view_of(array), Format::Npy);
  expect_same(put(budget, "", npy).content(), npy, "a .npy file reads back");

  Shape rows = array.shape;
  std::erase(rows, 0);
  if (count_of(rows) > most_elements_as_text) return;
  // Text keeps no NaN's bits, so it is compared as text. CSV keeps no shape either.
  const auto flat = [](const Array& any) { return written(view_of(any, 0, any.count()), Format::Json); };
  const std::string json = written(view_of(array), Format::Json);
  const Put from_json = put(budget, "", json);
  expect_same(from_json.array ? written(view_of(*from_json.array), Format::Json) : from_json.refusal, json,
              "JSON reads back");
  if (array.count() == 0) return;
  const Put from_csv = put(budget, str::format("decimal=.&dtype={}", name_of(array.dtype)),
                           written(view_of(array), Format::Csv));
  expect_same(from_csv.array ? flat(*from_csv.array) : from_csv.refusal, flat(array), "CSV reads back");
}

// What was read, which must not depend on how the body arrives.
std::string check_file(std::string_view query, std::string_view body) {
  CheckedBudget budget;
  CheckedBudget other_budget;
  const bool length_known = body.size() % 2 == 0;
  const Put whole = put(budget, query, body, Feed::Whole, length_known);
  const Put cut = put(other_budget, query, body, Feed::InPieces, length_known);
  expect_same(whole.content() + whole.refusal, cut.content() + cut.refusal, "the pieces make no difference");
  if (whole.array) check_reading_back(*whole.array);
  return whole.content();
}

void check_threads(std::string_view query, std::string_view body) {
  CheckedBudget budget;
  const auto outcome = [&] {
    const Put read = put(budget, query, body);
    return read.content() + read.refusal + read.remarks;
  };
  const std::string whole = outcome();
  const Piecing usual = std::exchange(piecing, {4, 2 + body.size() % 4});
  const std::string cut = outcome();
  piecing = usual;
  // Totals are told from the rows above them in their own piece, of which a real one has thousands.
  for (const char* words : {" is labelled ", " has no label", "rows="}) {
    if ((whole + cut).find(words) != std::string::npos) return;
  }
  expect_same(cut, whole, "threads make no difference");
}

// What numpy.load gives, element by element.
std::string plainly_loaded(const NpyHeader& header, std::string_view values) {
  const std::uint64_t size = size_of(header.dtype);
  std::string loaded = npy_header(header.dtype, header.shape);
  for (std::uint64_t index = 0; index < count_of(header.shape); ++index) {
    std::uint64_t in_fortran = 0;
    std::uint64_t rest = index;
    for (std::size_t axis = header.shape.size(); axis-- > 0; rest /= header.shape[axis]) {
      in_fortran = in_fortran * header.shape[axis] + rest % header.shape[axis];
    }
    const std::string_view element = values.substr((header.fortran_order ? in_fortran : index) * size, size);
    if (header.boolean) {
      loaded += static_cast<char>(element[0] != 0);
    } else if (header.big_endian) {
      loaded.append(element.rbegin(), element.rend());
    } else {
      loaded += element;
    }
  }
  return loaded;
}

// Few changes to a header leave both its own length and that of the values right, so these are mended.
void check_mended_npy(std::string_view query, std::string_view file) {
  constexpr std::size_t preamble = npy_magic.size() + 4;
  constexpr std::uint64_t most_bytes = Block::largest_small + 8192;
  file.remove_prefix(std::min(preamble, file.size()));
  const std::string text = std::string(take_until(file, '\n')) + '\n';
  const std::string head =
      std::string(npy_magic) +
      std::string{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)} + text;
  NpyHeader header;
  try {
    header = parse_npy_header(head, "a");
  } catch (const Problem&) {
    return;
  }
  const std::uint64_t bytes = header.value_bytes();
  if (bytes > most_bytes) return;
  std::string values(file);
  while (values.size() < bytes) values += static_cast<char>(values.size() % 251);
  values.resize(bytes);
  const std::string read = check_file(query, head + values);
  if (query.empty() && header.record_bytes == 0)
    expect(read == plainly_loaded(header, values), "the values are NumPy's");
}

}  // namespace

void npy_target(std::string_view input) {
  const std::string_view query = take_until(input, '\n');
  check_file(query, input);
  check_mended_npy(query, input);
}

void text_target(std::string_view input) {
  const std::string_view query = take_until(input, '\n');
  const std::string read = check_file(query, input);
  check_threads(query, input);
  const bool utf16 = input.starts_with('\xFF') || input.starts_with('\xFE');
  if (utf16 || input.starts_with(npy_magic) || query.find("raw") != query.npos) return;
  // Zero bytes are padding only in a line that ends.
  if (input.substr(input.rfind('\n') + 1).find('\0') != input.npos) return;

  CheckedBudget budget;
  // A file's last bytes are read by other code than the rest.
  const std::string padded = std::string(input) + std::string(160, '\n');
  expect_same(put(budget, query, padded).content(), read, "blank lines at the end make no difference");
  if (input.find('\r') != input.npos) return;
  std::string from_windows;
  for (const char letter : input) from_windows.append(letter == '\n' ? "\r" : "") += letter;
  expect_same(put(budget, query, from_windows).content(), read, "CRLF makes no difference");
}

}  // namespace clserve::fuzz
