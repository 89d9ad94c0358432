// What a fuzzer knows of a parser, and what the checks share. docs/fuzzing.md has the whole.
#pragma once

#include <google/protobuf/message.h>

#include <map>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/file.h"

namespace stripeline::fuzz {

using Seeds = std::vector<std::string>;

struct Parser {
  char key;  // The first byte of its inputs. Kept inputs rely on it.
  std::string_view name;
  // Returns whether the parser accepts `body`, and throws if it breaks a promise.
  bool (*check)(const std::string& body);
  Seeds (*seeds)();  // Bodies that it accepts.
  // If bodies are messages of this type, they are mutated by field as well as by byte.
  const google::protobuf::Message* form = nullptr;
};

using Family = std::vector<Parser>;

Family TextParsers();
Family WireParsers();
Family StoredParsers();
Family QfsParsers();
Family QfsCallParsers();  // Part of those.

// By the fuzzer's name.
const std::map<std::string, Family>& Families();

// Null if the first byte is no parser's key.
const Parser* ParserOf(const Family& family, std::string_view input);

void Require(bool holds, std::string_view promise);

template <typename Outcome>
bool Accepted(const Outcome& outcome) {
  Require(outcome.ok() || !outcome.error().message.empty(), "a refusal has a message");
  return outcome.ok();
}

// For what the fuzzer itself relies on.
void Must(const Status& status);
template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) Must(result.error());
  return *std::move(result);
}

// The Parser for bodies that are a `Message`.
template <typename Message, bool (*Check)(const Message&)>
Parser MessageParser(char key, std::string_view name, Seeds (*seeds)()) {
  const auto check = [](const std::string& body) {
    Message message;
    return message.ParseFromString(body) && Check(message);
  };
  return {key, name, check, seeds, &Message::default_instance()};
}

// `text` is in protobuf's text format.
std::string Serialized(const google::protobuf::Message& form, const std::string& text);
template <typename Message>
std::string Serialized(const std::string& text) {
  return Serialized(Message::default_instance(), text);
}

inline MutableByteView Writable(std::string& text) {
  return {reinterpret_cast<uint8_t*>(text.data()), text.size()};
}

// A folder of this process, which is removed when it exits.
const std::string& ScratchFolder();
// Returns its path. `name` may have folders.
std::string ScratchFile(const std::string& name, std::string_view content);
Fd MemoryFile(std::string_view content);

}  // namespace stripeline::fuzz
