#include "opencl/option_spelling.hpp"

#include "system/str.hpp"

namespace clserve::cl {
namespace {

// To the preprocessor a comment is a space.
std::string as_one_word(std::string definition) {
  std::erase(definition, '"');
  if (definition.find(' ') == definition.npos) return definition;
  std::string word;
  char last = ' ';  // that is no space
  for (const char letter : definition) {
    // Where a comment would run into the value's own slash, only quotes around the whole will do.
    if (last == '/' && (letter == '*' || letter == '/' || letter == '=')) return '"' + definition + '"';
    if (letter != ' ') {
      word += last = letter;
    } else if (last != '/') {
      word += "/**/";
    }
  }
  return word;
}

}  // namespace

std::string portable_spelling(std::string_view options) {
  std::vector<std::string> words = str::words(options);
  for (std::string& word : words) {
    if (word.starts_with("-D") && word != "-D") word = "-D " + as_one_word(word.substr(2));
  }
  return str::join(words, " ");
}

}  // namespace clserve::cl
