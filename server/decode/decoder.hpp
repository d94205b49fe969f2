// From a request's body to typed values. Whatever is wrong with it throws a Problem that names the field.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "jobs/stored/array_store.hpp"
#include "model/requests/request.hpp"
#include "server/decode/fields/context.hpp"

namespace clserve {

// Takes the body of a job, a function or a call as it arrives: JSON, or the parts of a form.
class JobDecoder {
 public:
  struct Subject {
    BodyOf of;
    const Request* function;  // that is called
  };

  // `length` is the body's, or 0 if unknown.
  JobDecoder(Budget& budget, bool multipart, std::uint64_t length, Subject subject = {BodyOf::Job, nullptr});
  ~JobDecoder();

  void begin_part(const std::string& name, const std::string& filename);
  void append(std::string_view bytes);
  Request finish();
  // For a definition, which is kept as text.
  std::string finish_as_json();

 private:
  struct Body;
  std::unique_ptr<Body> body_;
};

// Takes the body of PUT or POST /v1/arrays/{name} as it arrives: any file or JSON form.
class ArrayDecoder {
 public:
  // `form_typed`: the Content-Type is the one that `curl -d` sends.
  ArrayDecoder(Budget& budget, const ArrayStore& arrays, const std::multimap<std::string, std::string>& query,
               bool form_typed, std::uint64_t length);
  ~ArrayDecoder();

  void append(std::string_view bytes);
  // `known_width`: the columns of the array that the rows are appended to, if there is one.
  ArraySpec finish(std::uint64_t known_width = 0);

 private:
  struct Body;
  std::unique_ptr<Body> body_;
};

}  // namespace clserve
