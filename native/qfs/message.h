// The head of a QFS RPC: a name, lines of "key: value" and a blank line. In the short format, keys
// are abbreviated and numbers are hexadecimal.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/address.h"

namespace stripeline::qfs {

struct Key {
  constexpr Key(const char* full_name, const char* brief_name = "")
      : full(full_name), brief(brief_name) {}

  std::string_view full;
  std::string_view brief;  // Needed only where the short format can occur.
};

inline constexpr Key kSequence{"Cseq", "c"};
inline constexpr Key kStatus{"Status", "s"};
inline constexpr Key kBodyBytes{"Content-length", "l"};
inline constexpr Key kFileId{"File-handle", "P"};
inline constexpr Key kChunkId{"Chunk-handle", "H"};
inline constexpr Key kChunkVersion{"Chunk-version", "V"};

class Message {
 public:
  // `head` ends in the blank line.
  explicit Message(std::string head);
  // In the long format.
  static Message Named(std::string_view name);
  // In the request's format.
  static Message ReplyTo(const Message& request, int64_t status);

  const std::string& head() const { return head_; }
  // The first word. Replies are named "OK".
  std::string_view name() const;

  // Nothing if the key is absent or, for a number, has anything else.
  std::optional<std::string_view> Text(Key key) const;
  std::optional<int64_t> Number(Key key) const;

  // Text must have no line end.
  Message& Add(Key key, std::string_view text);
  Message& Add(Key key, int64_t number) { return Add(key, Format(number)); }
  Message& Add(Key key, const Address& server) { return Add(key, Format(server)); }
  std::string Format(int64_t number) const;
  std::string Format(const Address& server) const;

  // Puts the head's checksum behind its name, as a REPLICATE has it.
  void Sign();

 private:
  std::optional<std::string_view> Find(std::string_view name) const;

  std::string head_;
  bool is_short_;
};

// Takes words off the front of a list. After a failure it gives only zeros and empty words.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  bool ok() const { return ok_; }
  std::string_view Word();
  // Decimal, and not negative.
  int64_t Number();
  Address Server();

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace stripeline::qfs
