#include "cli/objects/cat.h"

#include <algorithm>
#include <memory>

#include "cli/objects/get.h"
#include "client/stripeline.h"
#include "wire/reads.h"

namespace stripeline::cli {
namespace {

using Client = std::unique_ptr<stripeline_client, decltype(&stripeline_close)>;

Status Checked(stripeline_status status) {
  if (status == STRIPELINE_OK) return {};
  return Error{static_cast<ErrorCode>(status), stripeline_last_error()};
}

Result<Client> OpenClient(const TlsFiles& tls) {
  const stripeline_options options{sizeof options, tls.ca.c_str(), tls.certificate.c_str(),
                                   tls.key.c_str()};
  stripeline_client* client = nullptr;
  SL_TRY(Checked(stripeline_open(&options, &client)));
  return Client(client, &stripeline_close);
}

// `offset` is in the group's data, and `out` ends within that cell.
Status ReadFromCell(stripeline_client* client, const ObjectGroup& group, Catalogue::Copies& copies,
                    uint64_t offset, MutableByteView out) {
  std::vector<stripeline_block> blocks;
  for (const int index : group.Stored()) {
    for (const Helper& holder : copies[group.BlockId(index)]) {
      blocks.push_back({static_cast<uint32_t>(index), holder->name().c_str(),
                        holder->rack().c_str(), holder->client_address().c_str()});
    }
  }
  const wire::Group named = group.Encode();
  const stripeline_group described{sizeof described,   named.store().c_str(), named.pool().c_str(),
                                   named.id(),         named.generation(),    named.code().c_str(),
                                   named.cell_bytes(), named.data_bytes(),    blocks.data(),
                                   blocks.size()};
  const uint64_t cell = offset / named.cell_bytes();
  const uint64_t k = group.stripe().code().data_units();
  const uint64_t block_offset = cell / k * named.cell_bytes() + offset % named.cell_bytes();
  return Checked(
      stripeline_read(client, &described, cell % k, block_offset, out.data(), out.size()));
}

}  // namespace

Status Cat(Catalogue& catalogue, const wire::Manifest& manifest, const ByteRange& range,
           const TlsFiles& tls, int output) {
  const uint64_t size = manifest.bytes();
  if (range.offset > size || range.bytes.value_or(0) > size - range.offset) {
    return MakeError(ErrorCode::kOutOfRange,
                     "the range passes the end of the object, which has {} bytes", size);
  }
  SL_ASSIGN(const Layout layout, Layout::Of(manifest));
  SL_ASSIGN(Catalogue::Copies copies, catalogue.Locate(manifest));
  SL_ASSIGN(const Client client, OpenClient(tls));
  const Buffer buffer(kMaxReadBytes);
  const uint64_t end = range.bytes ? range.offset + *range.bytes : size;
  for (uint64_t offset = range.offset; offset < end;) {
    const ObjectGroup group(manifest, layout, offset / layout.group_data_bytes());
    const uint64_t to_cell_end = layout.cell_bytes() - offset % layout.cell_bytes();
    const MutableByteView piece =
        buffer.View(0, std::min({kMaxReadBytes, to_cell_end, end - offset}));
    const Status read =
        ReadFromCell(client.get(), group, copies, offset % layout.group_data_bytes(), piece);
    if (!read.ok())
      return read.error().Within(
          fmt::format("cannot read at byte {}; try `stripeline get`", offset));
    SL_TRY(WriteAll(output, piece));
    offset += piece.size();
  }
  return {};
}

}  // namespace stripeline::cli
