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
#include "server/decode/body_of.hpp"

namespace clserve::decode {

inline constexpr std::size_t most_nesting = 32;
inline constexpr std::size_t most_string_bytes = 1 << 20;

// Holds one request to its limits.
class Intake {
 public:
  explicit Intake(Budget& budget, BodyOf body = BodyOf::Job)
      : of(body), budget_(budget), kept_(std::make_shared<Budget::Lease>(budget)) {}

  const BodyOf of;

  Budget& budget() const { return budget_; }
  void count_field(std::string_view path);
  // For JSON or text that is about to be parsed.
  void count_text(std::uint64_t bytes);
  // For a string that the tree keeps.
  void count_string(std::uint64_t bytes, std::string_view field);
  // For anything else that the request keeps.
  void count_kept(std::uint64_t bytes) { kept_->resize(kept_bytes_ += bytes); }
  // For a `missing=skip`, of which a job may have one.
  void count_skipping(const std::string& field);
  // What the fields and strings have taken from the budget.
  std::shared_ptr<const Budget::Lease> room() const { return kept_; }

 private:
  Budget& budget_;
  std::shared_ptr<Budget::Lease> kept_;
  std::uint64_t kept_bytes_ = 0;
  std::uint64_t fields_ = 0;
  std::uint64_t text_bytes_ = 0;
  std::string skipping_;
};

// Throws too_large if one request may not hold this much JSON or text.
void check_text_size(std::uint64_t bytes);
// Likewise for one string.
void check_string_size(std::uint64_t bytes, std::string_view field);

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
  struct Flaw {
    Problem problem;
    std::string json;  // to read it again as a List; empty if it is long
  };
  using Numbers = std::variant<Numerals, Flaw>;
  // Bytes that are not read until it is known what the field is.
  struct Part {
    std::unique_ptr<Upload> upload;
    bool has_filename = false;
    bool form_typed = false;  // as curl -d sends it, without its line ends
  };
  using Value = std::variant<std::monostate, Null, Object, List, bool, Number, std::string, Numbers, Part>;

  explicit Field(Intake& intake, std::string path = {}, std::string key = {})
      : intake_(intake), path_(std::move(path)), key_(std::move(key)) {}

  Intake& intake() const { return intake_; }
  const std::string& key() const { return key_; }
  // "args.x"; the root is "body".
  std::string name() const { return path_.empty() ? "body" : path_; }
  // "args.x.", which its members' names start with.
  std::string prefix() const { return path_.empty() ? "" : path_ + "."; }
  // A field of the same name with nothing in it.
  Field blank_copy() const { return Field(intake_, path_, key_); }

  // With its value alone, which this one loses.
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

  // Reads a part as JSON, unless it `is_plain` text; does nothing to other values.
  Field& parsed(bool (*is_plain)(std::string_view) = nullptr);
  // Whether it is a List, which it becomes if it was read as an array and is none.
  bool becomes_list();
  // For a part that was read as a string, and has turned out to be JSON.
  void reread_as_json(std::string_view text);
  // Where a part may hold a text or a JSON object, and no such text starts with a brace.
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

  Intake& intake_;
  std::string path_;
  std::string key_;
  Value value_;
  std::list<Field> members_;
  std::size_t items_ = 0;
};

bool is_special_number(std::string_view text);

}  // namespace clserve::decode
