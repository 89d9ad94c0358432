#include "qfs/striping.h"

#include <algorithm>
#include <bit>

namespace stripeline::qfs {
namespace {

constexpr int kQcrsStriper = 2;
constexpr int kJerasureStriper = 3;
constexpr uint64_t kLeastCellBytes = 4 * kKiB;

constexpr Key kStriper{"Striper-type", "ST"};
constexpr Key kDataUnits{"Num-stripes", "SN"};
constexpr Key kParityUnits{"Num-recovery-stripes", "SR"};
constexpr Key kCellBytes{"Stripe-size", "SS"};

Result<Code> CodeOfStriper(int64_t striper, int64_t k, int64_t m) {
  const char* family = striper == kQcrsStriper ? "qcrs" : m == 2 ? "raid6" : "jerasure";
  return Code::Parse(fmt::format("{}-{}-{}", family, k, m));
}

int StriperOf(const Code& code) {
  return code.name().starts_with("qcrs") ? kQcrsStriper : kJerasureStriper;
}

}  // namespace

Result<Code> CodeOfShape(int data_units, int parity_units) {
  Result<Code> own = CodeOfStriper(kQcrsStriper, data_units, parity_units);
  return own.ok() ? own : CodeOfStriper(kJerasureStriper, data_units, parity_units);
}

Status CheckIsQfsCode(const Code& code) {
  const int k = code.data_units();
  const int m = code.parity_units();
  SL_ASSIGN(const Code possible, CodeOfStriper(StriperOf(code), k, m));
  if (possible.name() == code.name()) return {};
  return MakeError(ErrorCode::kInvalidArgument,
                   "no QFS file has the code {}; striper type 2 is qcrs-K-3, and type 3 with this "
                   "shape is {}",
                   code.name(), possible.name());
}

Result<Striping> Striping::Make(Code code, uint64_t cell_bytes) {
  SL_TRY(CheckIsQfsCode(code));
  if (!std::has_single_bit(cell_bytes) || cell_bytes < kLeastCellBytes ||
      cell_bytes > kQfsChunkBytes) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "a QFS stripe size is a power of two from 4 KiB to 64 MiB, not {} bytes",
                     cell_bytes);
  }
  return Striping(std::move(code), cell_bytes);
}

std::optional<Striping> Striping::Of(const Message& message) {
  const auto number = [&message](Key key) { return message.Number(key).value_or(0); };
  if (number(kStriper) != kQcrsStriper && number(kStriper) != kJerasureStriper) return std::nullopt;
  Result<Code> code = CodeOfStriper(number(kStriper), number(kDataUnits), number(kParityUnits));
  if (!code.ok()) return std::nullopt;
  Result<Striping> striping = Make(*std::move(code), number(kCellBytes));
  return striping.ok() ? std::optional(*std::move(striping)) : std::nullopt;
}

void Striping::AddTo(Message& message) const {
  message.Add(kStriper, StriperOf(code_))
      .Add(kDataUnits, code_.data_units())
      .Add(kParityUnits, code_.parity_units())
      .Add(kCellBytes, static_cast<int64_t>(cell_bytes_));
}

Result<Stripe> Striping::StripeOf(uint64_t group, uint64_t file_bytes) const {
  if (file_bytes == 0 || group > (file_bytes - 1) / group_bytes()) {
    return MakeError(ErrorCode::kInvalidArgument, "group {} lies past the file's end", group);
  }
  return Stripe::Make(code_, cell_bytes_,
                      std::min(group_bytes(), file_bytes - group * group_bytes()));
}

Result<ChunkGroup> ChunkGroup::Make(int64_t file, Stripe stripe, std::vector<Chunk> listed) {
  ChunkGroup group{file, std::move(stripe)};
  const int units = group.stripe.code().units();
  for (Chunk& chunk : listed) {
    const auto index = static_cast<int>(chunk.position % units);
    group.chunks[index] = std::move(chunk);
  }
  for (int index = 0; index < units; ++index) {
    if (group.stripe.Stores(index) == group.chunks.contains(index)) continue;
    return MakeError(
        ErrorCode::kInvalidArgument,
        "the file is sparse or unfinished: chunk {} of a group does not fit its length", index);
  }
  return group;
}

wire::Group ChunkGroup::ToWire() const {
  wire::Group message;
  message.set_store("qfs");
  message.set_pool(std::to_string(file));
  message.set_id(chunks.at(0).id);
  message.set_code(stripe.code().name());
  message.set_cell_bytes(stripe.cell_bytes());
  message.set_data_bytes(stripe.data_bytes());
  for (int index = 0; index < stripe.code().units(); ++index) {
    wire::Group::Member& member = *message.add_members();
    if (!stripe.Stores(index)) continue;
    member.set_id(chunks.at(index).id);
    member.set_generation(chunks.at(index).version);
    member.set_bytes(stripe.BlockBytes(index));
  }
  return message;
}

}  // namespace stripeline::qfs
