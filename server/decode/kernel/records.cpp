#include "server/decode/kernel/records.hpp"

#include <algorithm>

#include "graph/tokens.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

class RecordReader {
 public:
  explicit RecordReader(FormulaReader& formulas) : formulas_(formulas) {}

  // A struct inside another may be written with or without `fields`.
  void read_struct(Field& fields, const std::string& prefix) {
    for (Field& field : fields.object(R"({"gain": 2, "at": [1, 2]})").members()) {
      if (!is_identifier(field.key()))
        throw field.refusal(str::format("{} is no name for a field of a struct.", str::quote(field.key())));
      read_member(field, prefix + field.key());
    }
  }

  Record finish() { return std::move(record_); }

 private:
  static bool is_struct(Field& field) { return !parsed_with_formulas(field).has_own_value(); }

  void read_member(Field& field, const std::string& path) {
    if (is_struct(field)) {
      Field* wrapped = field.members().size() == 1 ? field.find("fields") : nullptr;
      return read_struct(wrapped && is_struct(*wrapped) ? *wrapped : field, path + ".");
    }
    Record::Member member{path, field.name()};
    Field* first = &field;
    for (; first->get<Field::List>(); first = &first->members().front()) {
      if (first->members().empty()) return;
      member.shape.push_back(first->members().size());
    }
    if (!is_struct(*first)) gather(field, member, 0);
    const bool holds_structs = member.numbers.empty();
    if (holds_structs) member.shape.resize(1);
    record_.members.push_back(std::move(member));
    if (!holds_structs) return;
    for (Field& item : field.members()) read_member(item, str::format("{}[{}]", path, item.key()));
  }

  void gather(Field& field, Record::Member& member, std::size_t depth) {
    if (depth == member.shape.size()) return member.numbers.push_back(formulas_.formula(field));
    if (!field.get<Field::List>() || field.members().size() != member.shape[depth])
      throw field.must_be(str::format("a list of {} items, as the first beside it is", member.shape[depth]));
    for (Field& item : field.members()) gather(item, member, depth + 1);
  }

  FormulaReader& formulas_;
  Record record_;
};

}  // namespace

Record read_record(Field& fields, FormulaReader& formulas) {
  RecordReader reader(formulas);
  reader.read_struct(fields, "");
  return reader.finish();
}

}  // namespace clserve::decode
