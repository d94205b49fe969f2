#include "formats/npy_columns.hpp"

#include <algorithm>
#include <cstring>

#include "formats/convert.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void copy_strided(const char* from, std::uint64_t from_step, char* to, std::uint64_t to_step,
                  std::uint64_t count, DType dtype) {
  visit_dtype(dtype, [&]<class T>(T) {
    for (std::uint64_t row = 0; row < count; ++row)
      std::memcpy(to + row * to_step, from + row * from_step, sizeof(T));
  });
}

Shape shape_of(std::uint64_t rows, const ColumnChoice& choice, std::size_t width) {
  return choice.is_list ? Shape{rows, width} : Shape{rows};
}

Columns::Names names_of(const std::vector<RecordField>& fields) {
  Columns::Names names(fields.size());
  std::ranges::transform(fields, names.begin(),
                         [](const RecordField& field) { return header_name(field.name); });
  return names;
}

Problem choose_fields(const NpyHeader& header, const ColumnChoice& choice, const std::string& fault) {
  std::vector<RecordField> numbers = header.fields;
  std::erase_if(numbers, [](const RecordField& field) { return !field.dtype; });
  const std::string remedy =
      numbers.empty() ? "None of its fields is one integer or float. Save such an array with numpy.save."
                      : str::format("Choose among its numbers with {0}column or {0}columns: {1}.",
                                    choice.prefix, listed_names(names_of(numbers)));
  Problem problem =
      invalid(choice.file, str::format("The .npy file '{}' holds {}{}. {}", choice.file,
                                       header.complex ? "complex numbers" : "records", fault, remedy));
  problem.columns = names_of(numbers);
  return problem;
}

}  // namespace

Array matrix_columns(const Array& matrix, const ColumnChoice& choice, Budget& budget) {
  if (matrix.shape.size() != 2 || !choice.names.empty()) {
    const std::string field = choice.names.empty() ? choice.index_field() : choice.name_field();
    throw invalid(
        field,
        matrix.shape.size() == 2
            ? str::format("The columns of the .npy file '{}' have no names. Use {}, which counts from 0.",
                          choice.file, choice.index_field())
            : str::format(
                  "The field '{}' is not used by a .npy file of shape {}, which is no matrix. Leave it out.",
                  field, to_string(matrix.shape)));
  }
  const std::vector<std::size_t> picks = find_columns(choice, {}, matrix.shape[1]);
  const std::uint64_t size = size_of(matrix.dtype);
  const Shape shape = shape_of(matrix.shape[0], choice, picks.size());
  const std::shared_ptr<Block> values = Block::create(budget, bytes_of(matrix.dtype, shape));
  for (std::size_t place = 0; place < picks.size() && shape[0] > 0; ++place) {
    copy_strided(matrix.block->data() + picks[place] * size, matrix.shape[1] * size,
                 values->data() + place * size, picks.size() * size, shape[0], matrix.dtype);
  }
  return {matrix.dtype, shape, values};
}

Array record_columns(const NpyHeader& header, const Block& records, const ColumnChoice& choice,
                     std::optional<DType> dtype, Budget& budget) {
  if (header.shape.size() > 1) {
    throw invalid(choice.file,
                  str::format("The .npy file '{}' holds records in the shape {}, which make no table. "
                              "Flatten them with ravel().",
                              choice.file, to_string(header.shape)));
  }
  if (choice.empty()) throw choose_fields(header, choice, "");
  const Columns::Names names = names_of(header.fields);
  std::vector<std::pair<const RecordField*, DType>> fields;
  Array table;
  Columns::Names chosen;
  for (const std::size_t column : find_columns(choice, names, names.size())) {
    const RecordField& field = header.fields[column];
    if (!field.dtype)
      throw choose_fields(header, choice,
                          str::format(", whose field {} is not one number", str::quote(field.name)));
    table.dtype = dtype.value_or(fields.empty() ? *field.dtype : common_dtype(table.dtype, *field.dtype));
    chosen.push_back(names[column]);
    fields.emplace_back(&field, *field.dtype);
  }
  table.columns = Columns(std::move(chosen));
  const std::uint64_t rows = count_of(header.shape);
  const std::uint64_t size = size_of(table.dtype);
  table.shape = shape_of(rows, choice, fields.size());
  const std::shared_ptr<Block> values = Block::create(budget, bytes_of(table.dtype, table.shape));
  for (std::size_t place = 0; place < fields.size() && rows > 0; ++place) {
    const auto [field, own] = fields[place];
    const std::shared_ptr<Block> gathered = Block::create(budget, rows * size_of(own));
    copy_strided(records.data() + field->offset, header.record_bytes, gathered->data(), size_of(own), rows,
                 own);
    const Array column = convert(npy_array({own, {rows}, field->big_endian}, gathered, budget), table.dtype,
                                 choice.file, budget);
    copy_strided(column.block->data(), size, values->data() + place * size, fields.size() * size, rows,
                 table.dtype);
  }
  table.block = values;
  return table;
}

}  // namespace clserve
