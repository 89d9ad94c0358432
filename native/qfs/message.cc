#include "qfs/message.h"

#include <algorithm>
#include <charconv>

#include "base/crc.h"
#include "base/text.h"

namespace stripeline::qfs {
namespace {

constexpr std::string_view kLineEnd = "\r\n";

std::optional<int64_t> ParseNumber(std::string_view text, int base) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

Message::Message(std::string head)
    : head_(std::move(head)), is_short_(Find(kSequence.brief).has_value()) {}

Message Message::Named(std::string_view name) { return Message(fmt::format("{}\r\n\r\n", name)); }

Message Message::ReplyTo(const Message& request, int64_t status) {
  Message reply = Named("OK");
  reply.is_short_ = request.is_short_;
  reply.Add(kSequence, request.Text(kSequence).value_or("")).Add(kStatus, status);
  return reply;
}

std::string_view Message::name() const {
  return std::string_view(head_).substr(0, head_.find_first_of(" \r\n"));
}

std::optional<std::string_view> Message::Find(std::string_view name) const {
  std::string_view rest = head_;
  for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;) {
    rest.remove_prefix(end + 1);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    const size_t colon = line.find(':');
    if (colon != std::string_view::npos && Trimmed(line.substr(0, colon)) == name) {
      return Trimmed(line.substr(colon + 1));
    }
  }
  return std::nullopt;
}

std::optional<std::string_view> Message::Text(Key key) const {
  return Find(is_short_ ? key.brief : key.full);
}

std::optional<int64_t> Message::Number(Key key) const {
  const std::optional<std::string_view> text = Text(key);
  return text ? ParseNumber(*text, is_short_ ? 16 : 10) : std::nullopt;
}

Message& Message::Add(Key key, std::string_view text) {
  head_.insert(head_.size() - kLineEnd.size(), is_short_
                                                   ? fmt::format("{}:{}\r\n", key.brief, text)
                                                   : fmt::format("{}: {}\r\n", key.full, text));
  return *this;
}

std::string Message::Format(int64_t number) const {
  return is_short_ ? fmt::format("{:x}", number) : std::to_string(number);
}

std::string Message::Format(const Address& server) const {
  return server.host + " " + Format(server.port);
}

void Message::Sign() {
  const size_t end = head_.find('\n') + 1;  // As Find ends a line.
  const uint32_t sum = Adler32(AsBytes(head_).subspan(end), Adler32(AsBytes(name())));
  head_.replace(0, end, fmt::format("{} {}{}", name(), sum, kLineEnd));
}

std::string_view Words::Word() {
  rest_ = Trimmed(rest_);
  const std::string_view word = rest_.substr(0, rest_.find(' '));
  rest_.remove_prefix(word.size());
  ok_ = ok_ && !word.empty();
  return ok_ ? word : "";
}

int64_t Words::Number() {
  const int64_t number = ParseNumber(Word(), 10).value_or(-1);
  ok_ = ok_ && number >= 0;
  return ok_ ? number : 0;
}

Address Words::Server() {
  Address server{std::string(Word())};
  const int64_t port = Number();
  ok_ = ok_ && port <= UINT16_MAX;
  server.port = static_cast<uint16_t>(port);
  return server;
}

}  // namespace stripeline::qfs
