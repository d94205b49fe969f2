#include "protocol/wire.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "protocol/fields.hpp"

namespace clserve::protocol {
namespace {

// What the daemon relies on in an answer, beyond its form.

// A clock's nanoseconds: sums of these, and rates made from them, stay finite.
bool is_time(double us) { return !std::signbit(us) && (us == 0 || (us > 1e-4 && us < 1e16)); }

bool is_sound(const PlanReport& report) {
  return std::ranges::all_of(report.pass_us, is_time) && std::ranges::all_of(report.step_us, is_time);
}
bool is_sound(const CachedProgram& program) { return is_time(program.build_us); }
bool is_sound(const KernelInfo& kernel) {
  constexpr std::uint32_t most_parameters = 1 << 16;  // far more than a device takes
  return kernel.parameter_count <= most_parameters &&
         (!kernel.parameters || kernel.parameters->size() == kernel.parameter_count) &&
         (kernel.required_local.empty() || kernel.required_local.size() == 3);
}
bool is_sound(const auto& /*any other*/) { return true; }

class Writer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  Encoded encoded;

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put(static_cast<std::uint8_t>(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      encoded.bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (!std::is_empty_v<T>) {
      visit_fields(value, *this);
    }
  }
  void put(Clock::duration span) { put(span.count()); }
  void put(Time time) { put(time.time_since_epoch()); }
  void put(std::string_view text) {
    put(static_cast<std::uint32_t>(text.size()));
    encoded.bytes += text;
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  template <class T>
  void put(const std::vector<T>& values) {
    put(static_cast<std::uint32_t>(values.size()));
    for (const T& value : values) put(value);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class... Ts>
  void put(const std::variant<Ts...>& choice) {
    put(static_cast<std::uint8_t>(choice.index()));
    std::visit(*this, choice);
  }
  template <class B>
  void put(const std::shared_ptr<B>& block) {
    (*this)(block->id(), block->content_id(), block->size());
    if (block->shared()) {
      const Backing& backing = *block->backing();
      (*this)(backing.start, backing.on_disk);
      encoded.descriptors.push_back(std::is_const_v<B> ? backing.descriptor()
                                                       : backing.writable_descriptor());
      encoded.is_written.push_back(!std::is_const_v<B>);
    } else if (std::is_const_v<B>) {
      encoded.bytes += block->bytes();
    }
  }
};

class Reader {
 public:
  Reader(std::string_view bytes, std::span<Descriptor> descriptors)
      : bytes_(bytes), descriptors_(descriptors) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <class Message>
  Message whole() {
    auto message = next<Message>();
    require(bytes_.empty());
    return message;
  }

 private:
  static void require(bool sound) {
    if (!sound) throw Broken("a damaged message");
  }
  std::string_view take(std::uint64_t count) {
    require(count <= bytes_.size());
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }
  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(next<std::uint8_t>());
      require(value <= last_value(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
      if constexpr (std::is_floating_point_v<T>) require(std::isfinite(value));
    } else if constexpr (!std::is_empty_v<T>) {
      visit_fields(value, *this);
      require(is_sound(value));
    }
  }
  void get(bool& flag) { flag = next<std::uint8_t>() != 0; }
  void get(Clock::duration& span) { span = Clock::duration(next<Clock::rep>()); }
  void get(Time& time) { time = Time(next<Clock::duration>()); }
  void get(std::string& text) { text = take(next<std::uint32_t>()); }
  template <class T>
  void get(std::vector<T>& values) {
    for (auto left = next<std::uint32_t>(); left > 0; --left) get(values.emplace_back());
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (next<bool>()) value = next<T>();
  }
  template <class... Ts>
  void get(std::variant<Ts...>& choice) {
    int index = next<std::uint8_t>();
    require(((index-- == 0 && (choice = next<Ts>(), true)) || ...));
  }
  template <class B>
  void get(std::shared_ptr<B>& block) {
    constexpr bool writable = !std::is_const_v<B>;
    const auto identity = [&] { return std::shared_ptr<Identity>(new Identity{next<std::uint64_t>(), 0}); };
    const Block::Names names{identity(), identity()};
    const auto size = next<std::uint64_t>();
    if (size <= Block::largest_small) {
      block = Block::view(names, writable ? std::string(size, '\0') : std::string(take(size)));
      return;
    }
    require(!descriptors_.empty());
    const auto backing = std::make_shared<Backing>();
    (*this)(backing->start, backing->on_disk);
    backing->file.emplace("an array", std::move(descriptors_.front()));
    backing->writable = writable;
    descriptors_ = descriptors_.subspan(1);
    block = Block::view(names, backing, size);
  }

  std::string_view bytes_;
  std::span<Descriptor> descriptors_;
};

template <class Message>
Encoded encode_message(const Message& message) {
  Writer writer;
  writer.encoded.bytes.reserve(32 << 10);  // enough for a small job
  writer(message);
  return std::move(writer.encoded);
}

}  // namespace

Encoded encode(const Question& question) { return encode_message(question); }
Encoded encode(const Answer& answer) { return encode_message(answer); }

Question decode_question(std::string_view bytes, std::span<Descriptor> descriptors) {
  return Reader(bytes, descriptors).whole<Question>();
}

Answer decode_answer(std::string_view bytes) { return Reader(bytes, {}).whole<Answer>(); }

}  // namespace clserve::protocol
