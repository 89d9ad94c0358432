#include "fuzz/parser.h"

#include <google/protobuf/text_format.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "base/folder.h"

namespace stripeline::fuzz {

const std::map<std::string, Family>& Families() {
  static const std::map<std::string, Family> families = {{"text", TextParsers()},
                                                         {"wire", WireParsers()},
                                                         {"stored", StoredParsers()},
                                                         {"qfs", QfsParsers()}};
  return families;
}

const Parser* ParserOf(const Family& family, std::string_view input) {
  if (input.empty()) return nullptr;
  const auto found = std::ranges::find(family, input.front(), &Parser::key);
  return found == family.end() ? nullptr : &*found;
}

void Require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error(fmt::format("it is not so that {}", promise));
}

void Must(const Status& status) {
  if (!status.ok()) throw std::logic_error(status.error().message);
}

std::string Serialized(const google::protobuf::Message& form, const std::string& text) {
  const std::unique_ptr<google::protobuf::Message> message(form.New());
  Require(google::protobuf::TextFormat::ParseFromString(text, message.get()),
          "a seed is a message");
  return message->SerializeAsString();
}

const std::string& ScratchFolder() {
  struct Folder {
    Folder() { Require(::mkdtemp(path.data()) != nullptr, "a temporary folder can be made"); }
    ~Folder() { std::ignore = RemoveAll(path); }
    std::string path = std::filesystem::temp_directory_path() / "stripeline-fuzz-XXXXXX";
  };
  static const Folder folder;
  return folder.path;
}

std::string ScratchFile(const std::string& name, std::string_view content) {
  const std::filesystem::path path = ScratchFolder() + "/" + name;
  std::filesystem::create_directories(path.parent_path());
  // File systems flush a file that is truncated and written again.
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

Fd MemoryFile(std::string_view content) {
  Fd file(::memfd_create("fuzzed", MFD_CLOEXEC));
  Must(WriteAt(file, 0, AsBytes(content)));
  return file;
}

}  // namespace stripeline::fuzz
