#pragma once

#include <map>
#include <string>

#include "cli/objects/helper_link.h"

namespace stripeline::cli {

// kInvalidArgument unless `name` is 1 to 255 bytes of UTF-8 without control characters.
Status ValidateName(const std::string& name);

// What the helpers know of objects, put together. A helper that fails to answer is left out from
// then on, with a warning.
class Catalogue {
 public:
  struct Entry {
    wire::Manifest manifest;  // A removed one, if any helper has that.
    Helpers keepers;          // Those that have a manifest that is not removed.
  };
  using Copies = std::map<int64_t, Helpers>;  // By block id.

  explicit Catalogue(Helpers helpers) : helpers_(std::move(helpers)) {}

  const Helpers& helpers() const { return helpers_; }

  // The objects of this name that are not removed. There are several only if one was put while all
  // helpers that knew of the other were away. Helpers that missed a removal now hear of it.
  Result<std::vector<Entry>> FindAll(const std::string& name);
  // The one object of this name, and of this id unless that is empty.
  Result<Entry> Find(const std::string& name, const std::string& id);
  // All objects by name, without their blocks' checksums. It passes on removals too.
  Result<std::vector<wire::Manifest>> List();
  Result<Copies> Locate(const wire::Manifest& manifest);

  // Has `holders` keep a new object's blocks, and then records it on every helper. It fails if the
  // name is taken or one of `holders` fails.
  Status Add(const wire::Manifest& manifest, const Helpers& holders);
  // Gives the manifest to the helpers that lack it, and returns how many took it.
  size_t Spread(const Entry& entry);
  // Succeeds if any helper has recorded the removal.
  Status Remove(const wire::Manifest& manifest);

 private:
  using Replies = std::vector<std::pair<Helper, wire::ObjectReply>>;
  Result<Replies> AskAll(const std::function<Result<wire::ObjectReply>(HelperLink&)>& ask);
  Result<Replies> AskAll(const wire::ObjectCall& call);

  Helpers helpers_;
};

}  // namespace stripeline::cli
