#include <google/protobuf/util/json_util.h>

#include <iostream>
#include <thread>

#include "base/version.h"
#include "it-tests/probe/commands.h"
#include "wire/convert.h"
#include "wire/local.pb.h"
#include "wire/local_channel.h"

namespace stripeline::probe {
namespace {

constexpr Millis kPatience = std::chrono::minutes(15);
constexpr uint64_t kFirstRepairCall = 2;

Result<std::vector<wire::ShimMessage>> ReadRequests() {
  std::vector<wire::ShimMessage> requests;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    wire::ShimMessage message;
    message.set_call(kFirstRepairCall + requests.size());
    const auto parsed = google::protobuf::util::JsonStringToMessage(line, message.mutable_repair());
    if (!parsed.ok()) {
      return MakeError(ErrorCode::kInvalidArgument, "request {}: {}", requests.size() + 1,
                       parsed.ToString());
    }
    requests.push_back(std::move(message));
  }
  return requests;
}

Status Greet(LocalChannel& channel, TimePoint deadline) {
  wire::ShimMessage hello;
  hello.set_call(1);
  hello.mutable_hello()->set_protocol_version(kProtocolVersion);
  SL_TRY(channel.Send(hello, deadline));
  wire::HelperMessage reply;
  SL_TRY(channel.Receive(reply, deadline));
  return reply.welcome().has_refusal() ? Decode(reply.welcome().refusal()) : Status();
}

std::string ToJson(const wire::RepairResult& result, double seconds) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  std::ignore = google::protobuf::util::MessageToJsonString(result, &json, options);
  return fmt::format(R"({{"seconds": {:.6f}, "result": {}}})", seconds, json);
}

}  // namespace

Status Repair(const std::string& socket_path) {
  const TimePoint deadline = Clock::now() + kPatience;
  SL_ASSIGN(const std::vector<wire::ShimMessage> requests, ReadRequests());
  SL_ASSIGN(LocalChannel channel, LocalChannel::Connect(socket_path));
  SL_TRY(Greet(channel, deadline));

  const TimePoint start = Clock::now();
  const std::jthread sender([&] {
    for (const wire::ShimMessage& request : requests) {
      if (!channel.Send(request, deadline).ok()) return channel.Shutdown();
    }
  });
  std::vector<std::string> lines(requests.size());
  for (size_t answered = 0; answered < requests.size(); ++answered) {
    wire::HelperMessage reply;
    SL_TRY(channel.Receive(reply, deadline));
    const uint64_t position = reply.call() - kFirstRepairCall;
    if (!reply.has_repair_result() || position >= lines.size()) {
      return MakeError(ErrorCode::kProtocol, "the helper sent something other than a result");
    }
    lines[position] = ToJson(reply.repair_result(), SecondsSince(start));
  }
  for (const std::string& line : lines) std::cout << line << '\n';
  return {};
}

}  // namespace stripeline::probe
