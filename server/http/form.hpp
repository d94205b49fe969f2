#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace clserve::http {

bool is_form(std::string_view content_type);

// Splits multipart/form-data as it arrives, and throws malformed if it is broken. cpp-httplib's parser
// takes longer than all the rest of an upload, and holds a body with a wrong boundary in memory, whole.
class FormSplitter {
 public:
  using OnPart = std::function<void(const std::string& name, const std::string& filename)>;
  using OnContent = std::function<void(std::string_view)>;

  FormSplitter(std::string_view content_type, OnPart on_part, OnContent on_content);

  void append(std::string_view bytes);
  void finish() const;

 private:
  enum class Place { Preamble, Head, Content, Epilogue };

  // Each takes what it can from `rest`, and says whether it reached the next place.
  bool read_content(std::string_view& rest);
  bool read_head(std::string_view& rest);

  std::string delimiter_;
  OnPart on_part_;
  OnContent on_content_;
  Place place_ = Place::Preamble;
  std::string pending_ = "\r\n";  // so that the first delimiter looks like the others
  std::size_t to_skip_ = 0;
};

}  // namespace clserve::http
