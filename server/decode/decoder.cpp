#include "server/decode/decoder.hpp"

#include <algorithm>

#include "server/decode/arrays.hpp"
#include "server/decode/fields/form_json.hpp"
#include "server/decode/fields/json.hpp"
#include "server/decode/file_options.hpp"
#include "server/decode/function.hpp"
#include "server/decode/job.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using decode::Field;

constexpr std::size_t most_parts = 1024;

// The bytes of a body that are still to come. They take room only once they arrive, as they never may.
class Unread {
 public:
  explicit Unread(std::uint64_t length) : known_(length > 0), bytes_(length) {}

  std::optional<std::uint64_t> bytes() const { return known_ ? std::optional(bytes_) : std::nullopt; }
  void arrived(std::uint64_t bytes) { bytes_ -= std::min(bytes, bytes_); }

 private:
  bool known_;
  std::uint64_t bytes_;
};

Upload& attach_upload(Field& field, bool has_filename, std::optional<std::uint64_t> most_bytes) {
  auto upload = std::make_unique<Upload>(field.context().budget(), field.name(), most_bytes);
  Upload& attached = *upload;
  field.set(Field::Part{std::move(upload), has_filename});
  return attached;
}

Field& field_named(Field& root, std::string_view dotted) {
  if (dotted.empty())
    throw Problem(Code::Malformed, "A part of the form has no name. Name each after its field.");
  if (static_cast<std::size_t>(std::ranges::count(dotted, '.')) >= decode::most_nesting) {
    throw Problem(Code::Malformed, str::format("The part {} is nested more than {} deep. Check its name.",
                                               str::quote(dotted), decode::most_nesting));
  }
  Field* field = &root;
  for (std::size_t start = 0; start <= dotted.size();) {
    const std::size_t dot = std::min(dotted.find('.', start), dotted.size());
    field = &field->member(dotted.substr(start, dot - start));
    start = dot + 1;
  }
  return *field;
}

// Whether a part can only be text. A file may yet turn out to be raw, as its options may follow it.
bool is_known_as_text(Field& field, bool has_filename) {
  const auto is_given = [&](std::string_view key) { return field.find(key) != nullptr; };
  return !has_filename || std::ranges::any_of(decode::text_fields(), is_given) ||
         std::ranges::any_of(decode::column_fields(), is_given);
}

void check_definition_size(std::uint64_t bytes) {
  if (bytes <= decode::most_definition_bytes) return;
  throw Problem(
      Code::TooLarge,
      str::format(
          R"(A function's definition may have at most {}. Store its arrays, and name them: {{"array": "NAME"}}.)",
          str::byte_size(decode::most_definition_bytes)));
}

}  // namespace

struct JobDecoder::Body {
  Body(Budget& budget, std::uint64_t length, Subject subject)
      : context(budget, subject.of), unread(length), function(subject.function) {}

  void end_part() {
    if (part) std::exchange(part, nullptr)->finish();
  }

  void begin(Field& field, bool has_filename) {
    part_bytes = 0;
    part = &attach_upload(field, has_filename, unread.bytes());
  }

  void check_field_names() {
    if (function) decode::check_input_names(job, *function->contract);
    if (context.of == BodyOf::Job) decode::check_field_names(job);
  }

  // Nothing if the form has no such part.
  std::optional<Text> take_json() {
    end_part();
    const Field::Part* whole = json.get<Field::Part>();
    if (!whole) return std::nullopt;
    if (whole->upload->is_npy()) {
      throw Problem(Code::Malformed, function ? "The call is not JSON but a .npy file. Send that as a part "
                                                "of a form, under its input's name: curl -F x=@x.npy."
                                              : "The job is not JSON but a .npy file. Send that as a part of "
                                                "a form: curl -F op=sum -F a=@a.npy.");
    }
    Text text = json.take_text();
    if (!str::trim(text.view()).empty()) return text;
    if (function) return std::nullopt;
    throw Problem(Code::Malformed,
                  R"(The job is empty. Send JSON, such as {"op": "sum", "a": [1, 2, 3]}, or a form.)");
  }

  decode::Context context;
  Unread unread;
  const Request* function;
  Field job{context};
  Field json{context, "job"};  // a JSON body, or the part named job
  Upload* part = nullptr;      // the one that is arriving
  bool part_is_text = false;
  bool part_is_source = false;
  bool part_is_op = false;
  std::uint64_t part_bytes = 0;
  std::uint64_t bytes = 0;
  std::size_t parts = 0;
};

JobDecoder::JobDecoder(Budget& budget, bool multipart, std::uint64_t length, Subject subject) {
  if (subject.of == BodyOf::Definition) check_definition_size(length);
  if (!multipart) decode::check_text_size(length);
  budget.check_room(length);
  body_ = std::make_unique<Body>(budget, length, subject);
  body_->part_is_text = !multipart;
  if (!multipart) body_->begin(body_->json, false);
}

JobDecoder::~JobDecoder() = default;

void JobDecoder::begin_part(const std::string& name, const std::string& filename) {
  body_->end_part();
  if (++body_->parts > most_parts) {
    throw Problem(
        Code::TooLarge,
        str::format("A form may have at most {} parts. Send numbers as a list or a file.", most_parts));
  }
  if (body_->function) {  // whose inputs may have any name
    Field& input = field_named(body_->job, name);
    body_->part_is_text = is_known_as_text(input, !filename.empty());
    return body_->begin(input, !filename.empty());
  }
  Field& named = name == "job" ? body_->json : field_named(body_->job, name);
  Field& field = name == "headers" && !filename.empty() ? named.member(filename) : named;
  body_->part_is_text = name == "job" || name == "headers" || is_known_as_text(field, !filename.empty());
  body_->part_is_source = name == "source";
  body_->part_is_op = name == "op";
  body_->begin(field, !filename.empty());
}

void JobDecoder::append(std::string_view bytes) {
  if (!body_->part) throw Problem(Code::Malformed, "The form has content before its first part.");
  body_->unread.arrived(bytes.size());
  if (body_->context.of == BodyOf::Definition) check_definition_size(body_->bytes += bytes.size());
  // A long part may evict other jobs' outputs, so first refuse a job whose fields are wrong anyway.
  const bool was_short = body_->part_bytes <= Block::largest_small;
  if ((body_->part_bytes += bytes.size()) > Block::largest_small && was_short && !body_->part_is_op)
    body_->check_field_names();
  body_->part->append(bytes);
  const std::uint64_t size = body_->part->plain_size();
  if (body_->part_is_text) decode::check_text_size(size);
  // A source in UTF-16 may come as twice the limit, and a byte order mark.
  if (body_->part_is_source && size > 2 * decode::most_string_bytes + 4)
    decode::check_string_size(size, "source");
}

Request JobDecoder::finish() {
  if (const std::optional<Text> text = body_->take_json()) decode::read_json(text->view(), body_->job);
  if (body_->function) return decode::read_call(body_->job.object(R"({"x": [1, 2, 3]})"), *body_->function);
  return decode::read_job(body_->job.object(R"({"op": "sum", "a": [1, 2, 3]})"));
}

std::string JobDecoder::finish_as_json() {
  const std::optional<Text> text = body_->take_json();
  if (text && body_->job.members().empty()) return std::string(str::trim(text->view()));
  if (text) decode::read_json(text->view(), body_->job, decode::Lists::OfFields);
  return decode::form_as_json(body_->job);
}

struct ArrayDecoder::Body {
  Body(Budget& budget, const ArrayStore& store, std::uint64_t length)
      : arrays(store), context(budget), unread(length) {}

  const ArrayStore& arrays;
  decode::Context context;
  Unread unread;
  Field file{context};
  Upload* upload = nullptr;
  bool raw = false;
};

ArrayDecoder::ArrayDecoder(Budget& budget, const ArrayStore& arrays,
                           const std::multimap<std::string, std::string>& query, bool form_typed,
                           std::uint64_t length)
    : body_(std::make_unique<Body>(budget, arrays, length)) {
  Field& file = body_->file;
  for (const auto& [name, value] : query) {
    Upload& part = attach_upload(file.member(name), false, value.size());
    part.append(value);
    part.finish();
  }
  decode::check_file_options(file);
  budget.check_room(length);
  if (Field* raw = file.find("raw")) body_->raw = raw->boolean();
  body_->upload = &attach_upload(file, true, body_->unread.bytes());
  file.get<Field::Part>()->form_typed = form_typed;
}

ArrayDecoder::~ArrayDecoder() = default;

void ArrayDecoder::append(std::string_view bytes) {
  body_->unread.arrived(bytes.size());
  body_->upload->append(bytes);
  if (body_->raw) decode::check_raw_file(body_->file, *body_->upload);
  const std::uint64_t text_so_far = body_->raw ? 0 : body_->upload->plain_size();
  if (text_so_far > 0) decode::check_text_size(text_so_far + body_->unread.bytes().value_or(0));
}

ArraySpec ArrayDecoder::finish(std::uint64_t known_width) {
  body_->upload->finish();
  ArraySpec spec = decode::read_array(body_->file, known_width);
  if (spec.stored) spec.content = body_->arrays.get(spec.stored->name, spec.stored->field);
  return spec;
}

}  // namespace clserve
