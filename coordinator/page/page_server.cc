#include "coordinator/page/page_server.h"

#include <array>

#include "base/text.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline::coordinator {
namespace {

constexpr size_t kMaxHeadBytes = 32 * kKiB;
constexpr Millis kVisitorPatience{3000};
constexpr Millis kPageAcceptBackoff{100};

std::string Response(std::string_view status, std::string_view body,
                     std::string_view type = "plain") {
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/{}; charset=utf-8\r\nContent-Length: {}\r\n"
      "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
      "frame-ancestors 'none'\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n"
      "Allow: GET\r\nConnection: close\r\n\r\n{}",
      status, type, body.size(), body);
}

// Any web site can point a name of its own at 127.0.0.1, and then read the page through a browser.
bool AsksForLoopback(std::string_view head) {
  constexpr std::string_view kField = "\r\nhost:";
  const std::string fields = LowerCase(head);
  const size_t start = fields.find(kField);
  if (start == std::string::npos) return true;
  const std::string_view rest = std::string_view(fields).substr(start + kField.size());
  const std::string host(Trimmed(rest.substr(0, rest.find('\r'))));
  Result<Address> address = Address::Parse(host);
  if (!address.ok()) address = Address::Parse(host + ":80");
  return address.ok() && address->IsLoopback();
}

}  // namespace

Result<std::unique_ptr<PageServer>> PageServer::Start(const Address& listen, const TlsPtr& tls,
                                                      Render render) {
  SL_ASSIGN(Listener listener, Listener::Open(listen));
  SL_ASSIGN(auto stop, Waker::Make());
  Address address{listen.host, listener.port()};
  std::unique_ptr<PageServer> server(
      new PageServer(std::move(address), listen.IsLoopback() ? nullptr : tls, std::move(listener),
                     std::move(stop), std::move(render)));
  SL_ASSIGN(server->acceptor_, StartThread([raw = server.get()] { raw->AcceptUntilStopped(); }));
  return server;
}

PageServer::PageServer(Address address, TlsPtr tls, Listener listener, std::shared_ptr<Waker> stop,
                       Render render)
    : address_(std::move(address)),
      tls_(std::move(tls)),
      listener_(std::move(listener)),
      stop_(std::move(stop)),
      render_(std::move(render)) {}

PageServer::~PageServer() {
  stop_->Wake();
  if (acceptor_.joinable()) acceptor_.join();
}

std::string PageServer::url() const {
  return fmt::format("{}://{}/", tls_ ? "https" : "http", address_.ToString());
}

void PageServer::AcceptUntilStopped() {
  while (true) {
    WaitSet waits(TimePoint::max());
    waits.Readable(listener_.fd());
    waits.Wait(*stop_);
    if (waits.Fired(stop_->fd())) return;
    Result<std::optional<Socket>> accepted = listener_.Accept();
    if (!accepted.ok()) {
      std::this_thread::sleep_for(kPageAcceptBackoff);
    } else if (std::optional<Socket>& socket = *accepted) {
      const auto visitor = std::make_shared<Socket>(*std::move(socket));
      std::ignore = visits_.Start([this, visitor] { std::ignore = Serve(*visitor); });
    }
  }
}

Status PageServer::Serve(Socket& visitor) const {
  SL_TRY(visitor.StartTls(tls_, {TlsDemand::Kind::kAnyoneOrNobody}));
  const TimePoint deadline = Clock::now() + kVisitorPatience;
  std::string head;
  std::array<uint8_t, 4 * kKiB> room{};
  while (head.find("\r\n\r\n") == std::string::npos && head.size() <= kMaxHeadBytes) {
    SL_ASSIGN(const ByteView piece, ReadSome(visitor, room, deadline));
    head.append(piece.begin(), piece.end());
  }
  const std::string answer = Answer(visitor, head);
  return WriteAll(visitor, AsBytes(answer), Clock::now() + kVisitorPatience);
}

std::string PageServer::Answer(const Socket& visitor, std::string_view head) const {
  if (const Status allowed = visitor.CheckRole(Role::kReadOnly); !allowed.ok()) {
    AuditAs(visitor.principal(), {.from = visitor.peer(), .action = "page", .outcome = allowed});
    return Response("403 Forbidden", allowed.error().message);
  }
  return AnswerHead(head, /*only_for_loopback=*/!tls_, render_);
}

std::string PageServer::AnswerHead(std::string_view head, bool only_for_loopback,
                                   const Render& render) {
  if (head.size() > kMaxHeadBytes) return Response("431 Request Header Fields Too Large", "");
  if (only_for_loopback && !AsksForLoopback(head))
    return Response("403 Forbidden", "Ask for this page at localhost or 127.0.0.1.");
  if (!head.starts_with("GET "))
    return Response("405 Method Not Allowed", "This page is read-only.");
  const bool follows = head.starts_with("GET / ");
  if (!follows && !head.starts_with("GET /?still "))
    return Response("404 Not Found", "There is only /.");
  return Response("200 OK", render(follows), "html");
}

}  // namespace stripeline::coordinator
