#include "custom/compiling/headers.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "custom/compiling/options.hpp"
#include "custom/compiling/source.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::size_t most_included_bytes = 8 << 20;
constexpr std::size_t bytes_per_include = 64;  // for the lines that are put around it
constexpr std::size_t deepest_include = 64;
constexpr std::size_t longest_header_path = 1024;

std::string normal_path(const std::filesystem::path& folder, std::string path) {
  std::ranges::replace(path, '\\', '/');
  return (folder / path).lexically_normal().string();
}

// One file, as far as the preprocessor's reading of others goes.
struct SourceFile {
  struct Directive {
    SourceToken start;
    std::size_t end = 0;      // of its last line
    std::string word;         // the first after its name
    std::uint32_t depth = 0;  // in #if

    bool is_once() const { return start.text == "pragma" && word == "once"; }
  };

  SourceFile(std::string name, std::string_view content) : path(std::move(name)), text(content) {
    std::vector<Directive> all;
    std::uint32_t depth = 0;
    std::size_t at_top = 0;  // directives and other tokens outside every #if
    bool in_directive = false;
    for_each_token(text, [&](const SourceToken& token) {
      if (token.text[0] == '\n') {
        if (std::exchange(in_directive, false)) all.back().end = token.offset;
      } else if (token.is_directive) {
        in_directive = true;
        all.push_back({token, text.size(), {}, depth});
        at_top += depth == 0 || (depth == 1 && token.text.starts_with("el"));
        if (token.text.starts_with("if")) ++depth;
        if (token.text == "endif" && depth > 0) --depth;
      } else if (!in_directive) {
        at_top += depth == 0;
      } else if (all.back().word.empty()) {
        all.back().word = token.text;
      }
    });
    for (const Directive& directive : all) {
      if (directive.start.text == "undef") undefined.push_back(directive.word);
      if (reads_a_file(directive.start) || directive.is_once()) replaced.push_back(directive);
      has_once |= directive.is_once();
    }
    if (at_top == 1 && all.size() > 2 && all[0].start.text == "ifndef" && all[1].start.text == "define" &&
        all[0].word == all[1].word) {
      guard = all[0].word;
    }
  }

  std::string path;
  std::string_view text;
  std::vector<Directive> replaced;
  std::vector<std::string> undefined;
  std::string guard;  // the macro of an #ifndef around all of it
  bool has_once = false;
  bool is_open = false;
  bool was_reached = false;  // for certain, whatever any #if comes to
};

class Joiner {
 public:
  explicit Joiner(const KernelRequest& request)
      : main_("", checked_text(request.source, "source")), folders_(include_folders(request.options)) {
    for (const auto& [path, text] : request.headers) sent_[normal_path({}, path)] = text;
    folders_.emplace_back();
  }

  Source join() {
    add_file(main_, true, 0);
    return std::move(joined_);
  }

 private:
  void add_text(std::string_view text) {
    if (joined_.text.ends_with('\r')) joined_.text += ' ';  // or a \n would belong to it
    joined_.text += text;
    line_ += line_ends_in(text);
  }

  void add_file(SourceFile& file, bool is_certain, std::size_t depth) {
    undefined_.insert(file.undefined.begin(), file.undefined.end());
    file.is_open = true;
    file.was_reached |= is_certain;
    std::size_t copied = 0;
    std::uint32_t line = 1;
    for (const SourceFile::Directive& directive : file.replaced) {
      joined_.lines.add(line_, {file.path, line});
      add_text(file.text.substr(copied, directive.start.offset - copied));
      const bool is_plain = directive.depth == (file.guard.empty() ? 0U : 1U);
      if (!directive.is_once()) include(file, directive, is_certain && is_plain, depth);
      line += line_ends_in(file.text.substr(copied, directive.end - copied));
      copied = directive.end;
    }
    joined_.lines.add(line_, {file.path, line});
    add_text(file.text.substr(copied));
    file.is_open = false;
  }

  void include(const SourceFile& from, const SourceFile::Directive& directive, bool is_certain,
               std::size_t depth) {
    count_included(bytes_per_include);
    const std::string_view text =
        from.text.substr(directive.start.offset, directive.end - directive.start.offset);
    const std::size_t open = text.find_first_of("\"<");
    const std::size_t close = open == text.npos ? open : text.find(text[open] == '<' ? '>' : '"', open + 1);
    if (directive.start.text != "include" || close == text.npos || close - open > longest_header_path)
      return add_error("only #include with a plain path in quotes or angle brackets can read a header");
    const std::string path(text.substr(open + 1, close - open - 1));
    const auto [known, is_new] = found_.try_emplace({&from, path});
    if (is_new) known->second = find(path, from);
    SourceFile* header = known->second;
    if (!header) {
      return add_error(
          str::format("the header {0} was not sent. Add it to `headers`; with curl, -F 'headers=@{0}{1}'",
                      path, path.find('/') == path.npos ? "" : ";filename=" + path));
    }
    const bool counts_once =
        header->has_once || (!header->guard.empty() && !undefined_.contains(header->guard));
    if (counts_once && (header->is_open || header->was_reached)) return;
    if (depth == deepest_include) return add_error(str::format("the header {} is included too deeply", path));
    count_included(header->text.size());
    add_header(*header, is_certain, depth + 1);
  }

  void count_included(std::size_t bytes) {
    if ((included_bytes_ += bytes) <= most_included_bytes) return;
    throw invalid("headers", str::format("The headers take more than {}, counting each as often as it is "
                                         "included. Give each an include guard, or #pragma once.",
                                         str::byte_size(most_included_bytes)));
  }

  void add_header(SourceFile& header, bool is_certain, std::size_t depth) {
    if (header.has_once) {
      const std::size_t id = once_.try_emplace(&header, once_.size()).first->second;
      add_text(str::format("#ifndef clserve_once_{0}\n#define clserve_once_{0}\n", id));
    }
    add_file(header, is_certain, depth);
    add_text("\n\n");  // its last line may be continued
    if (header.has_once) add_text("#endif\n");
  }

  void add_error(std::string message) {
    std::ranges::replace_if(
        message,
        [](char letter) {
          return letter == '"' || letter == '\\' || letter == '?' || letter == '\r' || letter == '\n';
        },
        '_');
    count_included(message.size());
    add_text(str::format("#error \"{}\"", message));
  }

  SourceFile* find(const std::string& path, const SourceFile& from) {
    if (SourceFile* beside = open(normal_path(std::filesystem::path(from.path).parent_path(), path)))
      return beside;
    for (const std::string& folder : folders_) {
      if (SourceFile* found = open(normal_path(folder, path))) return found;
    }
    return nullptr;
  }

  SourceFile* open(const std::string& path) {
    const auto sent = sent_.find(path);
    if (sent == sent_.end()) return nullptr;
    if (!headers_.contains(path))
      headers_.try_emplace(path, path, checked_text(sent->second, "headers." + path));
    return &headers_.at(path);
  }

  SourceFile main_;
  std::vector<std::string> folders_;
  std::map<std::string, std::string_view> sent_;
  std::map<std::string, SourceFile> headers_;
  // By the including file and the path that it gives; null if that was not sent.
  std::map<std::pair<const SourceFile*, std::string>, SourceFile*> found_;
  std::map<const SourceFile*, std::size_t> once_;
  std::set<std::string> undefined_;
  std::size_t included_bytes_ = 0;
  Source joined_;
  std::uint32_t line_ = 1;
};

}  // namespace

LineMap::Place LineMap::operator[](std::uint32_t line) const {
  auto start = starts_.upper_bound(line);
  if (start == starts_.begin()) return {"", line};
  --start;
  return {start->second.file, start->second.line + (line - start->first)};
}

std::string to_string(const LineMap::Place& place) {
  return str::format("Line {}{}{}", place.line, place.file.empty() ? "" : " of ", place.file);
}

Source join_headers(const KernelRequest& request) {
  if (str::trim(checked_text(request.source, "source")).empty())
    throw invalid("source",
                  "`source` is empty. Send the kernel's OpenCL C, with curl as -F source=@file.cl.");
  Source source = Joiner(request).join();
  // A comment that a header leaves open changes what the text after it means.
  if (const auto line = source.text == request.source ? std::nullopt : line_of_include(source.text)) {
    throw invalid("headers", str::format("{} became an #include only once the headers were joined. Close the "
                                         "comment that a header leaves open.",
                                         to_string(source.lines[*line])));
  }
  return source;
}

}  // namespace clserve::user_kernel
