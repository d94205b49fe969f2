// cpp-httplib reads a request's first line, and writes the response. Sockets, threads, headers, bodies and
// routing are ours: its own cannot put a deadline on a whole head, wake an idle connection, or refuse a body
// without reading it.
#include "server/http/exchange.hpp"

#include <ctime>
#include <utility>

#include "server/http/body.hpp"
#include "server/http/head.hpp"
#include "server/http/httplib_bridge.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve::http {
namespace {

std::string current_date() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", ::gmtime_r(&now, &utc));
  return text.data();
}

// One request, from its first byte to its response.
class Exchange final : public Request {
 public:
  Exchange(Connection& connection, std::uint64_t max_body, Time first_byte)
      : connection_(connection), max_body_(max_body), head_(connection) {
    peer = connection.peer();
    began = first_byte;
    fault = head_.fault();
    body_unread_ = head_.is_chunked() || head_.content_length() > 0;
    if (!fault) connection.begin_body();
  }

  std::string first_line() const { return head_.first_line(); }

  // The library has read the first line.
  void adopt(const httplib::Request& parsed) {
    describe(parsed);
    old_client_ = parsed.version == "HTTP/1.0";
    if (!fault && !old_client_ && !head_.has("Host")) {
      fault = Problem(Code::Malformed,
                      "The request has no Host header, which HTTP/1.1 requires. Add one with the daemon's "
                      "address, or ask in HTTP/1.0.");
    }
    // A proxy in front may have found another end to such a body.
    const bool doubtful_framing = head_.is_chunked() && (old_client_ || head_.has("Content-Length"));
    closes_ = doubtful_framing || head_.lists("Connection", "close") ||
              (old_client_ && !head_.lists("Connection", "keep-alive"));
  }

  // The library has refused the first line.
  void reject(const httplib::Request& parsed, int status) {
    describe(parsed);
    if (!fault) fault = status == httplib::UriTooLong_414 ? head_too_long() : not_http();
  }

  void respond(const Handler& handler, httplib::Response& out) {
    Response response = handler(*this);
    answered_ = true;

    out.status = response.status;
    for (auto& [name, value] : response.headers) out.headers.emplace(std::move(name), std::move(value));
    if (response.producer) {
      stream(response, out);
    } else if (!response.content_type.empty()) {
      out.set_content(std::move(response.body), response.content_type);
    }
  }

  // Corrects the headers that the library adds by itself.
  void finish(httplib::Response& out) const {
    for (const char* name : {"Connection", "Keep-Alive", "Accept-Ranges", "Date"}) out.headers.erase(name);
    if (out.status == 204 || out.status == 304) out.headers.erase("Content-Length");
    if (is_last() || old_client_) out.set_header("Connection", is_last() ? "close" : "keep-alive");
    out.set_header("Date", current_date());
  }

  bool answered() const { return answered_; }
  bool left_input() const { return fault || body_unread_; }
  bool is_last() const {
    return left_input() || closes_ || connection_.cut() == Connection::Cut::Interrupted;
  }

  std::string header(std::string_view name) const override {
    return name == "Host" && authority_ ? *authority_ : head_.header(name);
  }
  bool has_header(std::string_view name) const override { return head_.has(name); }

  std::uint64_t body_length() const override {
    if (const std::string coding = str::lowercase(header("Content-Encoding"));
        !coding.empty() && coding != "identity") {
      throw Problem(Code::Malformed,
                    "The body has a Content-Encoding. Send it uncompressed, without that header.");
    }
    if (is_partial()) {
      throw Problem(Code::Malformed,
                    "The Content-Range says that the body is only a part, but an upload cannot be resumed. "
                    "Send all of it, without that header; with curl, leave out -C.");
    }
    check_size(head_.content_length());
    return head_.content_length();
  }

  std::uint64_t read_body(const std::function<void(std::string_view)>& take) override {
    body_length();
    if (!old_client_ && head_.lists("Expect", "100-continue"))
      connection_.write("HTTP/1.1 100 Continue\r\n\r\n");
    std::uint64_t received = 0;
    http::read_body(connection_, head_, [&](std::string_view bytes) {
      check_size(received += bytes.size());
      take(bytes);
    });
    body_unread_ = false;
    return received;
  }

 private:
  void describe(const httplib::Request& parsed) {
    method = parsed.method;
    path = parsed.target.substr(0, parsed.target.find('?'));
    query = parsed.params;
    // The form that is meant for proxies, http://host/path, which overrules the Host header.
    constexpr std::string_view scheme = "http://";
    if (!str::lowercase(path).starts_with(scheme)) return;
    const std::size_t slash = path.find('/', scheme.size());
    authority_ = path.substr(0, slash).substr(scheme.size());
    path = slash == std::string::npos ? "/" : path.substr(slash);
  }

  void check_size(std::uint64_t bytes) const {
    if (bytes <= max_body_) return;
    throw Problem(Code::TooLarge,
                  str::format("The body is larger than the {} that one request may hold. Send "
                              "less at a time, or raise --max-body.",
                              str::byte_size(max_body_)));
  }

  // `curl -C -` sends a range that covers everything.
  bool is_partial() const {
    const std::uint64_t length = head_.content_length();
    return head_.has("Content-Range") &&
           str::lowercase(header("Content-Range")) != str::format("bytes 0-{}/{}", length - 1, length);
  }

  void stream(Response& response, httplib::Response& out) {
    const auto produce = [producer = std::move(response.producer)](httplib::DataSink& sink) {
      try {
        // An empty chunk would end the body.
        return producer(
            [&](std::string_view piece) { return piece.empty() || sink.write(piece.data(), piece.size()); });
      } catch (const Problem& problem) {  // too late for a status, so the body breaks off
        log::error(problem.detail);
        return false;
      }
    };
    const auto produce_and_end = [produce](std::size_t, httplib::DataSink& sink) {
      if (!produce(sink)) return false;
      sink.done();
      return true;
    };
    if (response.produced_bytes && std::in_range<std::size_t>(*response.produced_bytes)) {
      out.set_content_provider(
          *response.produced_bytes, response.content_type,
          [produce](std::size_t, std::size_t, httplib::DataSink& sink) { return produce(sink); });
    } else if (old_client_) {  // knows no chunks
      closes_ = true;
      out.set_content_provider(response.content_type, produce_and_end);
    } else {
      out.set_chunked_content_provider(response.content_type, produce_and_end);
    }
  }

  Connection& connection_;
  const std::uint64_t max_body_;
  const Head head_;
  std::optional<std::string> authority_;
  bool body_unread_ = false;
  bool old_client_ = false;
  bool closes_ = false;
  bool answered_ = false;
};

// The library's callbacks carry no context of ours, but run on the connection's thread.
thread_local Exchange* current_exchange = nullptr;

}  // namespace

class Exchanger::Library : HttplibBridge {
 public:
  Library(const Listener& listener, http::Handler handler, std::uint64_t max_body)
      : HttplibBridge(listener),
        handler_(std::move(handler)),
        max_body_(std::min<std::uint64_t>(max_body, SIZE_MAX)) {
    set_pre_routing_handler([this](const httplib::Request&, httplib::Response& out) {
      current_exchange->respond(handler_, out);
      return HandlerResponse::Handled;
    });
    set_error_handler(HandlerWithResponse([this](const httplib::Request& parsed, httplib::Response& out) {
      if (current_exchange->answered()) return HandlerResponse::Unhandled;
      current_exchange->reject(parsed, out.status);
      current_exchange->respond(handler_, out);
      return HandlerResponse::Handled;
    }));
    set_post_routing_handler(
        [](const httplib::Request&, httplib::Response& out) { current_exchange->finish(out); });
  }

  void serve(Connection& connection) {
    while (connection.await_request()) {
      Exchange exchange(connection, max_body_, Clock::now());
      current_exchange = &exchange;
      const bool sent = answer(exchange.first_line(), connection,
                               [&](httplib::Request& parsed) { exchange.adopt(parsed); });
      current_exchange = nullptr;
      if (sent && exchange.left_input()) connection.linger();
      if (!sent || exchange.is_last()) return;
    }
  }

 private:
  const http::Handler handler_;
  const std::uint64_t max_body_;
};

Exchanger::Exchanger(const Listener& listener, Handler handler, std::uint64_t max_body)
    : library_(std::make_unique<Library>(listener, std::move(handler), max_body)) {}

Exchanger::~Exchanger() = default;

void Exchanger::serve(Connection& connection) {
  try {
    library_->serve(connection);
  } catch (const std::exception& error) {
    log::error(str::format("Dropped the connection from {}: {}", connection.peer(), error.what()));
  }
}

std::string percent_encoded(const std::string& text) { return httplib::encode_path_component(text); }

std::string percent_decoded(const std::string& text) { return httplib::decode_path_component(text); }

}  // namespace clserve::http
