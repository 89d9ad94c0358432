#include <google/protobuf/util/json_util.h>

#include <iostream>
#include <iterator>

#include "base/version.h"
#include "client/reads/reader.h"
#include "it-tests/probe/commands.h"
#include "wire/archive.pb.h"

namespace stripeline::probe {

Status CallEncode(const std::string& address) {
  const std::string json(std::istreambuf_iterator<char>(std::cin), {});
  wire::EncodeCall call;
  const auto parsed = google::protobuf::util::JsonStringToMessage(json, &call);
  if (!parsed.ok()) return Error{ErrorCode::kInvalidArgument, parsed.ToString()};
  call.set_protocol_version(kProtocolVersion);

  client::Reader client(nullptr, std::chrono::minutes(1), Millis(0));
  const TimePoint start = Clock::now();
  SL_ASSIGN(const client::ReadReply reply, client.Encode(address, call.SerializeAsString(), {}));
  if (reply.error) return *reply.error;
  std::cout << fmt::format(R"({{"seconds": {:.6f}}})", SecondsSince(start)) << '\n';
  return {};
}

}  // namespace stripeline::probe
