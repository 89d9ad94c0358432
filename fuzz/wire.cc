// What peers and clients send.

#include <openssl/x509.h>
#include <sys/socket.h>

#include "base/crc.h"
#include "base/text.h"
#include "client/reads/messages.h"
#include "client/volumes/messages.h"
#include "coordinator/cluster/cluster.h"
#include "fuzz/parser.h"
#include "fuzz/plans.h"
#include "fuzz/samples.h"
#include "helper/archive/encode_request.h"
#include "helper/read/read_request.h"
#include "plan/in_place.h"
#include "plan/read.h"
#include "volume/progress.h"
#include "wire/convert.h"
#include "wire/frame_reader.h"
#include "wire/tls/authority.h"
#include "wire/tls/x509.h"

namespace stripeline::fuzz {
namespace {

constexpr size_t kMostPayloadBytes = 2 * kKiB;

// Gives each frame the CRC that it should have, as far as lengths lead from one to the next.
void MendFrameCrcs(MutableByteView stream) {
  constexpr size_t kCrcAt = kFrameHeaderBytes - sizeof(uint32_t);
  while (stream.size() >= kFrameHeaderBytes) {
    const Result<size_t> bytes = FrameBytes(stream.data(), stream.size() - kFrameHeaderBytes);
    if (!bytes.ok()) return;
    const ByteView payload = stream.first(*bytes).subspan(kFrameHeaderBytes);
    StoreBigEndian(&stream[kCrcAt], Crc32c(payload, Crc32c(stream.first(kCrcAt))));
    stream = stream.subspan(*bytes);
  }
}

// The payloads before the first refusal.
std::vector<std::string> ReadFrames(ByteView stream, size_t piece_bytes) {
  std::array<int, 2> ends{};
  Require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0,
          "there are sockets");
  const Socket sender(Fd{ends[0]}, "receiver");
  const Socket receiver(Fd{ends[1]}, "sender");
  FrameReader reader(kFrameHeaderBytes + piece_bytes % 64, kMostPayloadBytes);
  std::vector<std::string> payloads;
  while (true) {
    const Result<std::optional<Frame>> frame = reader.Next(receiver);
    if (!Accepted(frame)) return payloads;
    Require(reader.buffer_bytes() <= kFrameHeaderBytes + kMostPayloadBytes, "buffers are bounded");
    if (*frame) {
      payloads.emplace_back((*frame)->payload.begin(), (*frame)->payload.end());
    } else if (stream.empty()) {
      return payloads;
    } else {
      Require(reader.lacking_bytes() > 0, "a reader that waits lacks bytes");
      const ByteView piece = stream.first(std::min(piece_bytes, stream.size()));
      stream = stream.subspan(Must(sender.Write(piece)));
    }
  }
}

bool CheckFrames(const std::string& body) {
  ReadFrames(AsBytes(body), 4 * kKiB);
  std::string stream = body;
  MendFrameCrcs(Writable(stream));
  const std::vector<std::string> payloads = ReadFrames(AsBytes(stream), 4 * kKiB);
  Require(ReadFrames(AsBytes(stream), 17 + stream.size() % 64) == payloads,
          "frames are the same however they arrive");
  return !payloads.empty();
}

Seeds FrameSeeds() {
  std::string stream;
  for (const size_t payload_bytes : {5, 0, 150}) {
    std::string frame(kFrameHeaderBytes + payload_bytes, 'x');
    SealFrame({FrameHeader::Kind::kData, {1, 2}, 3, stream.size()}, Writable(frame));
    stream += frame;
  }
  return {stream};
}

bool CheckPlanMessage(const wire::Plan& message) {
  const Result<Plan> plan = Decode(message);
  if (Accepted(plan)) CheckValidPlan(*plan, {});
  return plan.ok();
}

bool CheckRepairRequest(const wire::PlanRepairRequest& request) {
  const Result<RepairTask> task = Decode(request.task());
  if (Accepted(task)) CheckRepair(request.scheme(), *task, TopologyOf(request.task()));
  return task.ok();
}

const Identity& OwnIdentity() {
  static const Identity identity("a", {"127.0.0.1", 1});
  return identity;
}

// Knows the nodes that the samples name.
struct SampleDirectory : Directory {
  SampleDirectory() {
    for (const char* name : {"b", "c", "d", "e"}) {
      wire::Node node;
      node.set_id(name);
      node.set_helper_address(name + std::string(":1"));
      Learn(node);
    }
  }
};

bool CheckReadCall(const wire::ReadCall& call) {
  const Result<ReadRequest> request = ReadRequest::Make(call, OwnIdentity(), SampleDirectory());
  if (!Accepted(request)) return false;
  if (IsQuickToPlan(request->task.group)) {
    CheckPlanned(PlanRead(request->task, request->topology), request->topology);
  }
  return true;
}

Result<Plan> PlanFor(const EncodeRequest& request) {
  const EncodeTask& task = request.task;
  if (request.patch) {
    SL_ASSIGN(PatchPlan patch, PlanPatch(*request.patch, request.topology));
    return std::move(patch.plan);
  }
  if (!request.in_place) return PlanEncode(task, request.topology);
  return PlanParity(request.in_place->scheme, {task.group, request.Holders(), task.targets},
                    request.topology);
}

bool CheckEncodeCall(const wire::EncodeCall& call) {
  const Result<EncodeRequest> request = EncodeRequest::Make(call, OwnIdentity(), SampleDirectory());
  if (!Accepted(request)) return false;
  if (call.upkeep() == wire::EncodeCall::UPKEEP_NONE && !call.in_place().has_copy() &&
      IsQuickToPlan(request->task.group)) {
    CheckPlanned(PlanFor(*request), request->topology);
  }
  return true;
}

bool CheckHeartbeat(const wire::HeartbeatRequest& request) {
  coordinator::Cluster cluster(Millis(5000));
  if (!Accepted(cluster.Heartbeat(request))) return false;
  Require(cluster.Heartbeat(request).ok(), "a heartbeat may come again");
  coordinator::Cluster successor(Millis(5000));
  successor.Restore(cluster.TakeChanges(/*whole=*/true));
  Require(successor.HelperCount() == cluster.HelperCount() &&
              successor.Describe().held_size() == cluster.Describe().held_size(),
          "what a heartbeat told survives in Redis");
  return true;
}

bool CheckVolumeRequest(const volume::Request& request) {
  const Result<volume::Geometry> geometry = volume::Geometry::Of(request.join().spec());
  if (!Accepted(geometry) || !Accepted(geometry->Check(request.join().config()))) return false;
  const volume::Progress& progress = request.join().config().progress();
  volume::Progress merged = volume::NoProgress(*geometry);
  const uint64_t last = geometry->layout().Find(geometry->spec().bytes() - 1).offset;
  Require(last < geometry->shard_bytes() && geometry->RegionsOf({{last, 1}}) != 0,
          "a volume's last byte is in a region of its shard");
  volume::MissedRegions(merged, progress, geometry->slots() - 1);
  volume::Merge(merged, progress);
  Must(geometry->Check(merged));
  return true;
}

bool CheckVolumePatch(const volume::Reply& message) {
  constexpr uint64_t kShardBytes = 1024 * kGiB;
  volume::Reply reply = message;
  const Result<volume::Patch> patch = volume::TakePatch(reply, kShardBytes);
  if (!Accepted(patch)) return false;
  std::string packed;
  for (const volume::Extent extent : patch->extents()) {
    Require(extent.end() <= kShardBytes, "a patch lies in its shard");
    packed.append(patch->At(extent).begin(), patch->At(extent).end());
  }
  Require(packed == message.data(), "a patch has the bytes that were sent");
  return true;
}

// Protobuf merges fields that repeat, so the two readers are compared on its own spelling.
bool CheckClientRead(const std::string& body) {
  Accepted(client::DecodeReply(AsBytes(body)));
  wire::ReadReply sent;
  if (!sent.ParseFromString(body)) return false;
  sent.DiscardUnknownFields();
  const client::ReadReply reply = Must(client::DecodeReply(AsBytes(sent.SerializeAsString())));
  Require(reply.done == sent.done() && reply.attempt == sent.attempt() &&
              reply.disputed == sent.disputed() && reply.error.has_value() == sent.has_error() &&
              (!reply.error || reply.error->code == Decode(sent.error()).code),
          "the client reads a reply as protobuf does");
  return true;
}

// The text of a refusal may be the helper's own, and so empty.
bool CheckClientVolume(const std::string& body) {
  std::ignore = client::DecodeVolumeGreeting(AsBytes(body));
  const Result<client::VolumeReply> reply = client::DecodeVolumeReply(body);
  if (!reply.ok()) return false;
  for (const client::VolumeRoutes& volume : reply->volumes) {
    const update::VolumeLayout& layout = volume.layout;
    Require(layout.stripes() > 0 && layout.Find(layout.bytes - 1).group < volume.groups.size(),
            "a volume's last byte has a route");
  }
  if (volume::Reply sent; sent.ParseFromString(body)) {
    Require(reply->data == sent.data() && reply->moved == sent.moved() &&
                std::ssize(reply->volumes) == sent.volumes_size(),
            "the client reads a reply as protobuf does");
  }
  return true;
}

bool CheckPrincipal(const x509::Stack* chain) {
  const Principal principal = x509::PrincipalOf(chain);
  Require(Printable(principal.name) == principal.name, "a principal's name is printable");
  Require(!Accepted(principal.MayActAs(Role::kReadOnly)) || !principal.roles.empty(),
          "nobody acts without a role");
  return true;
}

// A body is PEM, or DER as a handshake has it.
bool CheckCertificate(const std::string& body) {
  if (const Result<x509::Chain> chain = x509::ParseChain(body); Accepted(chain)) {
    return CheckPrincipal(chain->get());
  }
  const uint8_t* der = AsBytes(body).data();
  X509* certificate = d2i_X509(nullptr, &der, std::ssize(body));
  if (certificate == nullptr) return false;
  const x509::Chain chain(sk_X509_new_null());
  sk_X509_push(chain.get(), certificate);
  return CheckPrincipal(chain.get());
}

Seeds CertificateSeeds() {
  const std::chrono::hours day(24);
  const Applicant applicant{"me", {Role::kHelper, Role::kAdmin}, {"host", "127.0.0.1"}, day};
  const std::string pem = Must(Issue(Must(MakeAuthority(day)), applicant)).certificate;
  const x509::Chain chain = Must(x509::ParseChain(pem));
  std::string der(i2d_X509(sk_X509_value(chain.get(), 0), nullptr), '\0');
  uint8_t* out = Writable(der).data();
  i2d_X509(sk_X509_value(chain.get(), 0), &out);
  return {pem, der};
}

}  // namespace

Family WireParsers() {
  return {
      {'f', "frames", CheckFrames, FrameSeeds},
      MessageParser<wire::Plan, CheckPlanMessage>('p', "plan", SamplePlans),
      MessageParser<wire::PlanRepairRequest, CheckRepairRequest>('t', "repair-task", SampleRepairs),
      MessageParser<wire::ReadCall, CheckReadCall>('r', "read-call", SampleReadCalls),
      MessageParser<wire::EncodeCall, CheckEncodeCall>('e', "encode-call", SampleEncodeCalls),
      MessageParser<wire::HeartbeatRequest, CheckHeartbeat>('h', "heartbeat", SampleHeartbeats),
      MessageParser<volume::Request, CheckVolumeRequest>('j', "volume-join", SampleJoins),
      MessageParser<volume::Reply, CheckVolumePatch>(
          'd', "volume-patch",
          [] { return Seeds{Serialized<volume::Reply>("extents: [5, 2, 0, 1] data: 'abc'")}; }),
      {'c', "client-read", CheckClientRead,
       [] { return Seeds{Serialized<wire::ReadReply>("done: true attempt: 2 error { code: 4 }")}; },
       &wire::ReadReply::default_instance()},
      {'v', "client-volume", CheckClientVolume, SampleVolumeViews,
       &volume::Reply::default_instance()},
      {'x', "certificate", CheckCertificate, CertificateSeeds},
  };
}

}  // namespace stripeline::fuzz
