#include "cli/common/block_words.h"

#include <charconv>
#include <climits>

#include "base/text.h"

namespace stripeline::cli {

std::optional<int64_t> BlockIdIn(std::string_view typed) {
  const std::string text = LowerCase(Trimmed(typed));
  const size_t prefix = text.rfind("blk_");
  const char* end = text.data() + text.size();
  int64_t id = 0;
  const auto [rest, failure] =
      std::from_chars(text.data() + (prefix == std::string::npos ? 0 : prefix + 4), end, id);
  return failure == std::errc() && (rest == end || *rest == '_') ? std::optional(id) : std::nullopt;
}

Result<std::map<int, std::string>> ParseInputs(const std::vector<std::string>& words,
                                               const Code& code) {
  std::map<int, std::string> paths;
  for (const std::string& word : words) {
    int index = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), index);
    const std::string_view rest = std::string_view(word).substr(end - word.data());
    if (error != std::errc() || rest.size() < 2 || rest.front() != '=') {
      return MakeError(ErrorCode::kInvalidArgument,
                       "\"{}\" is not INDEX=FILE; write, for example, 0=blk_-9223372036854775792",
                       word);
    }
    if (index < 0 || index >= code.units()) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "index {} is out of range; {} has blocks 0 to {}, data first", index,
                       code.name(), code.units() - 1);
    }
    if (!paths.emplace(index, rest.substr(1)).second) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "index {} is given twice, as {} and {}; keep one of them", index,
                       paths[index], rest.substr(1));
    }
  }
  return paths;
}

Result<std::map<int, ChunkName>> ParseChunkNames(const std::vector<std::string>& words) {
  std::map<int, ChunkName> names;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    const size_t dot = word.find('.', equals);
    const auto number = [&word](size_t begin, size_t end) {
      return ParseUnsigned(word.substr(begin, end - begin)).value_or(UINT64_MAX);
    };
    const uint64_t index = number(0, equals);
    const uint64_t id = number(equals + 1, dot);
    const uint64_t version = number(dot + 1, word.size());
    if (dot == std::string::npos || index > INT_MAX || std::max(id, version) > INT64_MAX ||
        !names.emplace(index, ChunkName{static_cast<int64_t>(id), version}).second) {
      return MakeError(
          ErrorCode::kInvalidArgument,
          "--chunk {} must be INDEX=ID.VERSION, such as 2=131075.1, and once per index", word);
    }
  }
  return names;
}

}  // namespace stripeline::cli
