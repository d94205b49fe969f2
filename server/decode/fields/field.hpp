// A request as a tree of fields, whether it came as JSON, as the parts of a form, or as both.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <variant>

#include "formats/text/text.hpp"
#include "formats/upload.hpp"
#include "model/problem.hpp"
#include "model/requests/array_spec.hpp"
#include "server/decode/fields/context.hpp"

namespace clserve::decode {

using Names = std::vector<std::string_view>;

// A field may have both a value and members, as a file has with the options beside it.
class Field {
 public:
  struct Null {};
  struct Object {};
  struct List {};  // of anything but an array's numbers; its items are the members "0", "1", ...
  struct Number {
    std::string numeral;
  };
  // Why a list is no array, which matters only where one is wanted.
  struct NotAnArray {
    Problem problem;
    std::string json;  // to read it again as a List; empty if it is long
  };
  using Numbers = std::variant<Numerals, NotAnArray>;
  // Bytes that are not read until it is known what the field is.
  struct Part {
    std::unique_ptr<Upload> upload;
    bool has_filename = false;
    bool form_typed = false;  // as curl -d sends it, without its line ends
  };
  using Value = std::variant<std::monostate, Null, Object, List, bool, Number, std::string, Numbers, Part>;

  explicit Field(Context& context, std::string path = {}, std::string key = {})
      : context_(context), path_(std::move(path)), key_(std::move(key)) {}

  Context& context() const { return context_; }
  const std::string& key() const { return key_; }
  // "args.x"; the root is "body".
  std::string name() const { return path_.empty() ? "body" : path_; }
  // "args.x.", which its members' names start with.
  std::string prefix() const { return path_.empty() ? "" : path_ + "."; }
  // A field of the same name with nothing in it.
  Field blank_copy() const { return Field(context_, path_, key_); }

  // Moves the value into a new field of the same name, and leaves the members here.
  Field without_members();

  // The member with this key, which is added if there is none.
  Field& member(std::string_view key);
  Field& add_item();
  // Throws invalid if the field has a value already.
  void set(Value value);

  template <class T>
  T* get() {
    return std::get_if<T>(&value_);
  }
  bool has_own_value() { return !get<std::monostate>() && !get<Object>(); }
  std::list<Field>& members() { return members_; }
  Field* find(std::string_view key);
  // These remove a member, so that what reads the others need not know of it.
  std::optional<Field> take(std::string_view key);
  std::optional<bool> take_flag(std::string_view key);

  // Reads a part as JSON, or as a string if `is_plain` says so. Other values stay as they are.
  Field& parsed(bool (*is_plain)(std::string_view) = nullptr);
  // Whether it is a List. A list that could not be read as an array is first read again as one.
  bool becomes_list();
  // Whether it is a List, or has the members x.0, x.1, ... by which a form writes one.
  bool is_numbered();
  // Those members in the order of their numbers. Throws invalid if one is missing.
  std::vector<Field*> items();
  // For a part that was read as a string, and has turned out to be JSON.
  void reread_as_json(std::string_view text);
  // For a field that is either text or an object. A part counts as an object if it starts with a brace.
  bool holds_object();
  // The content of a part.
  Text take_text();

  // Each of these throws invalid unless the field is of that kind.
  Field& object(std::string_view example);
  std::string string();
  std::string nonempty_string();
  bool boolean();
  std::string numeral();  // NaN and the infinities too
  double finite_number();
  std::uint64_t whole(std::uint64_t least, std::uint64_t most = std::numeric_limits<std::int64_t>::max());
  Shape wholes(std::uint64_t least, std::size_t most_items);  // one, or a list of them
  DType dtype();

  // Throws invalid for a member that `owner` does not take; `known` are names that others take.
  void allow_only(const Names& names, std::string_view owner, const Names& known = {});
  Field& require(std::string_view key, std::string_view advice);

  Problem must_be(std::string_view what);
  Problem repeated() const;
  Problem refusal(const std::string& detail) const { return invalid(name(), detail); }

 private:
  Field& add_member(std::string_view key);
  void refuse_members();
  std::string describe();

  Context& context_;
  std::string path_;
  std::string key_;
  Value value_;
  std::list<Field> members_;
  std::size_t items_ = 0;
};

bool is_special_number(std::string_view text);

}  // namespace clserve::decode
