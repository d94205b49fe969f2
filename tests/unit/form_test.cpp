#include "server/http/form.hpp"

#include <array>
#include <random>
#include <vector>

#include "catch.hpp"
#include "model/problem.hpp"

namespace clserve {
namespace {

using FormParts = std::vector<std::array<std::string, 3>>;  // name, filename, content

FormParts split_form(std::string_view body, std::size_t step) {
  FormParts parts;
  http::FormSplitter form(R"(Multipart/Form-Data; charset=utf-8; Boundary="b=;b")",
                          [&](const std::string& name, const std::string& filename) {
                            parts.push_back({name, filename, ""});
                          },
                          [&](std::string_view bytes) { parts.back()[2] += bytes; });
  for (std::size_t at = 0; at < body.size(); at += step) form.append(body.substr(at, step));
  form.finish();
  return parts;
}

TEST_CASE("A form is read as any client writes it, wherever it is cut") {
  const std::string body =
      "preamble\r\n--b=;b \r\ncontent-disposition: form-data; name=op\r\n\r\nsum"
      "\r\n--b=;b\r\nContent-Type: text/csv\r\nContent-Transfer-Encoding: 8bit\r\n"
      "Content-Disposition: form-data; filename=\"x\\\"; name=y\"; name=\"a\"\r\n\r\n\r\n1\r\n--b=;\r\n"
      "\r\n--b=;b\r\nContent-Disposition: form-data; name=b; filename*=utf-8''x\r\n\r\n"
      "\r\n--b=;b\r\nContent-Disposition: form-data; name=c\r\n"
      "\r\n--b=;b--\r\nepilogue\r\n--b=;b\r\n\r\n";
  const FormParts parts{
      {"op", "", "sum"}, {"a", "x\"; name=y", "\r\n1\r\n--b=;\r\n"}, {"b", "utf-8''x", ""}, {"c", "", ""}};
  for (std::size_t step = 1; step <= body.size(); ++step) REQUIRE(split_form(body, step) == parts);
  for (std::size_t size = 0; size < body.find("b--") + 3; ++size) {
    REQUIRE_THROWS_AS(split_form(body.substr(0, size), 7), Problem);
  }
}

TEST_CASE("Content that comes close to the delimiter is kept whole") {
  const std::array pieces{"\r", "\n", "-", "\r\n", "\r\n--", "\r\n--b=;x", "x--b=;b"};
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string content;
    while (random() % 12 != 0) content += pieces[random() % pieces.size()];
    const std::string body =
        "--b=;b\r\nContent-Disposition: form-data; name=a\r\n\r\n" + content + "\r\n--b=;b--";
    REQUIRE(split_form(body, 1 + random() % 30) == FormParts{{"a", "", content}});
  }
}

TEST_CASE("A form that would be misread is refused") {
  const std::string end = "\r\n\r\nMQ==\r\n--b=;b--";
  CHECK_THROWS_AS(split_form("--b=;b\r\nContent-Transfer-Encoding: base64" + end, 5), Problem);
  CHECK_THROWS_AS(split_form("--b=;b\r\nX: " + std::string(9000, 'x') + end, 100000), Problem);
  CHECK_THROWS_AS(split_form("--b=;bb\r\nX: y" + end, 5), Problem);
}

}  // namespace
}  // namespace clserve
