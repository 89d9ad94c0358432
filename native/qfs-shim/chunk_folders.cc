#include "qfs-shim/chunk_folders.h"

#include <fcntl.h>

#include <algorithm>

#include "base/folder.h"
#include "base/text.h"

namespace stripeline::qfs {

Result<ChunkFile> OpenChunkFile(const std::vector<std::string>& folders, const BlockRef& chunk) {
  if (chunk.store != "qfs" || !ParseUnsigned(chunk.pool)) {
    return MakeError(ErrorCode::kInvalidArgument, "that is not the name of a QFS chunk");
  }
  const std::string ending = fmt::format(".{}.{}", chunk.id, chunk.generation);
  const auto open = [](const std::string& folder, const std::string& name) -> Result<ChunkFile> {
    SL_ASSIGN(Fd file, OpenFile(folder + "/" + name, O_RDONLY));
    return ChunkFile{std::move(file), folder};
  };
  Error failure =
      MakeError(ErrorCode::kNotFound, "no folder in chunk_dirs has {}{}", chunk.pool, ending);
  for (const std::string& folder : folders) {
    Result<ChunkFile> found = open(folder, chunk.pool + ending);
    if (found.ok()) return found;
    if (found.error().code != ErrorCode::kNotFound) failure = found.error();
  }
  // A chunk that has moved to another file keeps the first one's id in its name.
  for (const std::string& folder : folders) {
    const Result<std::vector<std::string>> names = ListFolder(folder);
    if (!names.ok()) continue;
    const auto found =
        std::ranges::find_if(*names, [&](const auto& name) { return name.ends_with(ending); });
    if (found != names->end()) return open(folder, *found);
  }
  return failure;
}

}  // namespace stripeline::qfs
