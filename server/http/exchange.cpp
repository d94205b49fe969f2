// cpp-httplib parses and frames messages. Sockets, threads and routing are ours: its own cannot put a
// deadline on a whole head, wake an idle connection, or refuse a body without reading it.
#define CPPHTTPLIB_RECV_BUFSIZ (sizeof(void*) * 32 * 1024)  // lies on a connection's stack
#include "server/http/exchange.hpp"

#include <httplib.h>

#include <charconv>

#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve::http {
namespace {

// Less than the library's longest line, past which it hangs up without a word.
constexpr std::uint64_t most_head_bytes = 32000;

class ConnectionStream final : public httplib::Stream {
 public:
  explicit ConnectionStream(Connection& connection) : connection_(connection) {}

  ssize_t read(char* into, std::size_t most) override { return connection_.read(into, most); }
  ssize_t write(const char* bytes, std::size_t size) override {
    return connection_.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  socket_t socket() const override { return connection_.descriptor(); }

  // Connection does its own waiting.
  bool is_readable() const override { return false; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  time_t duration() const override { return 0; }

 private:
  Connection& connection_;
};

Problem malformed_message(std::string detail) { return {Code::Malformed, std::move(detail)}; }

// One request, from its first byte to its response.
class Exchange final : public Request {
 public:
  Exchange(Connection& connection, std::uint64_t max_body) : connection_(connection), max_body_(max_body) {
    peer = connection.peer();
    began = Clock::now();
    connection.allow(most_head_bytes);
  }

  // Takes what we need from the head, and leaves the library only what we want it to act on.
  void adopt(httplib::Request& head) {
    describe(head);
    connection_.begin_body();
    read_framing(head);
    const std::string connection = str::lowercase(header("Connection"));
    old_client_ = head.version == "HTTP/1.0";
    client_closes_ = old_client_ ? connection != "keep-alive" : connection.find("close") != std::string::npos;
    awaits_continue_ = !old_client_ && str::lowercase(header("Expect")) == "100-continue";
    content_type_ = head.get_header_value("Content-Type");
    for (const char* name : {"Expect", "Upgrade", "Connection", "Content-Type"}) head.headers.erase(name);
    head.ranges.clear();
    head.path = "/any";
  }

  // The library has refused the head.
  void reject(const httplib::Request& head, int status) {
    describe(head);
    if (status == httplib::UriTooLong_414 || connection_.cut() == Connection::Cut::TooMuch) {
      fault = {Code::TooLarge, "The request's address or headers are too long. Send data in the body."};
    } else {
      fault = cut_short().value_or(malformed_message(
          "The request's first line or one of its headers is not valid HTTP/1.1. Check the method and the "
          "headers, write a space in the address as %20, and use http:// rather than https://."));
    }
  }

  void respond(const Handler& handler, httplib::Response& out, const httplib::ContentReader* reader) {
    reader_ = reader;
    Response response = handler(*this);
    answered_ = true;
    connection_.allow(0);  // or the library would read a refused body to its end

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
    for (const char* name : {"Connection", "Keep-Alive", "Accept-Ranges"}) out.headers.erase(name);
    if (out.status == 204 || out.status == 304) out.headers.erase("Content-Length");
    if (is_last() || old_client_) out.set_header("Connection", is_last() ? "close" : "keep-alive");
  }

  bool answered() const { return answered_; }
  bool left_input() const { return fault || body_unread_; }
  bool is_last() const {
    return left_input() || client_closes_ || connection_.cut() == Connection::Cut::Interrupted;
  }

  std::string header(const std::string& name) const override {
    return name == "Content-Type" ? content_type_ : head_->get_header_value(name);
  }

  std::uint64_t body_length() const override {
    if (head_->has_header("Content-Encoding")) {
      throw malformed_message("The body has a Content-Encoding. Send it uncompressed, without that header.");
    }
    check_size(length_);
    return length_;
  }

  void read_body(const std::function<void(std::string_view)>& take) override {
    body_length();
    if (awaits_continue_) connection_.write("HTTP/1.1 100 Continue\r\n\r\n");
    connection_.allow(UINT64_MAX);
    std::uint64_t received = 0;
    const bool whole = (*reader_)([&](const char* bytes, std::size_t size) {
      check_size(received += size);
      take({bytes, size});
      return true;
    });
    if (!whole) {
      throw cut_short().value_or(
          malformed_message("The body ended early, or its chunks are malformed. Send it again."));
    }
    body_unread_ = false;
  }

 private:
  void describe(const httplib::Request& head) {
    head_ = &head;
    method = head.method;
    path = head.target.substr(0, head.target.find('?'));
    query = head.params;
  }

  void read_framing(httplib::Request& head) {
    if (const std::size_t codings = head.get_header_value_count("Transfer-Encoding")) {
      body_unread_ = true;
      if (codings > 1 || str::lowercase(header("Transfer-Encoding")) != "chunked") {
        fault = malformed_message("The only Transfer-Encoding that clserve takes is chunked.");
      }
      return;
    }
    // Without a length the library would take the next request for this one's body.
    if (!head.has_header("Content-Length")) head.set_header("Content-Length", "0");
    // The library's own reading wraps around on 32 bits.
    const std::string digits = header("Content-Length");
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), length_);
    if (error == std::errc::result_out_of_range) length_ = UINT64_MAX;
    if (digits.empty() || end != digits.data() + digits.size()) {
      fault = malformed_message("The Content-Length must be the body's number of bytes.");
    }
    body_unread_ = length_ > 0;
  }

  void check_size(std::uint64_t bytes) const {
    if (bytes <= max_body_) return;
    throw Problem(Code::TooLarge,
                  str::format("The body is larger than the {} that one request may hold. Send "
                              "less at a time, or raise --max-body.",
                              str::byte_size(max_body_)));
  }

  std::optional<Problem> cut_short() const {
    if (connection_.cut() == Connection::Cut::Interrupted) {
      return Problem(Code::ShuttingDown,
                     "The daemon stopped while the request arrived. Send it again later.");
    }
    if (connection_.cut() != Connection::Cut::TooSlow) return std::nullopt;
    return malformed_message(
        "The request arrived too slowly. Send it without pauses, or raise --client-timeout.");
  }

  void stream(Response& response, httplib::Response& out) {
    const auto produce = [producer = std::move(response.producer)](httplib::DataSink& sink) {
      // An empty chunk would end the body.
      return producer(
          [&](std::string_view piece) { return piece.empty() || sink.write(piece.data(), piece.size()); });
    };
    const auto produce_and_end = [produce](std::size_t, httplib::DataSink& sink) {
      if (!produce(sink)) return false;
      sink.done();
      return true;
    };
    if (response.produced_bytes) {
      out.set_content_provider(
          *response.produced_bytes, response.content_type,
          [produce](std::size_t, std::size_t, httplib::DataSink& sink) { return produce(sink); });
    } else if (old_client_) {  // knows no chunks
      client_closes_ = true;
      out.set_content_provider(response.content_type, produce_and_end);
    } else {
      out.set_chunked_content_provider(response.content_type, produce_and_end);
    }
  }

  Connection& connection_;
  const std::uint64_t max_body_;
  const httplib::Request* head_ = nullptr;
  const httplib::ContentReader* reader_ = nullptr;
  std::string content_type_;
  std::uint64_t length_ = 0;
  bool body_unread_ = false;
  bool awaits_continue_ = false;
  bool old_client_ = false;
  bool client_closes_ = false;
  bool answered_ = false;
};

// The library's callbacks carry no context of ours, but run on the connection's thread.
thread_local Exchange* current_exchange = nullptr;

}  // namespace

class Exchanger::Library : httplib::Server {
 public:
  Library(const Listener& listener, http::Handler handler, std::uint64_t max_body)
      : handler_(std::move(handler)), max_body_(std::min<std::uint64_t>(max_body, SIZE_MAX)) {
    svr_sock_ = listener.descriptor();  // it streams no response while it thinks itself stopped
    set_payload_max_length(SIZE_MAX);

    const auto with_body = [this](const httplib::Request&, httplib::Response& out,
                                  const httplib::ContentReader& reader) {
      current_exchange->respond(handler_, out, &reader);
    };
    Post("/:any", with_body);
    Put("/:any", with_body);
    set_pre_routing_handler([this](const httplib::Request& head, httplib::Response& out) {
      if (head.method == "POST" || head.method == "PUT") return HandlerResponse::Unhandled;
      current_exchange->respond(handler_, out, nullptr);
      return HandlerResponse::Handled;
    });
    set_error_handler(HandlerWithResponse([this](const httplib::Request& head, httplib::Response& out) {
      if (current_exchange->answered()) return HandlerResponse::Unhandled;
      current_exchange->reject(head, out.status);
      current_exchange->respond(handler_, out, nullptr);
      return HandlerResponse::Handled;
    }));
    set_post_routing_handler(
        [](const httplib::Request&, httplib::Response& out) { current_exchange->finish(out); });
  }

  void serve(Connection& connection) {
    ConnectionStream stream(connection);
    while (connection.await_request()) {
      Exchange exchange(connection, max_body_);
      current_exchange = &exchange;
      bool closed = false;
      const bool sent = process_request(stream, {}, 0, {}, 0, false, closed,
                                        [&](httplib::Request& head) { exchange.adopt(head); });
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

std::string percent_decoded(const std::string& text) { return httplib::decode_path_component(text); }

}  // namespace clserve::http
