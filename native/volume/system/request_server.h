#pragma once

#include "volume/system/tcp_network.h"

namespace stripeline::volume {

// Takes requests on the links that others have opened, checks who may make them, and sends back
// the handler's replies.
class RequestServer {
 public:
  static constexpr size_t kMaxClientLinks = 256;
  using Handler = std::function<Task<Result<Reply>>(Request)>;

  RequestServer(EventLoop& loop, std::string rack, Traffic& traffic)
      : loop_(loop), rack_(std::move(rack)), traffic_(traffic) {}

  void set_handler(Handler handler) { handler_ = std::move(handler); }
  // `socket` has brought `greeting` and nothing more.
  void Accept(Socket socket, const std::string& greeting);
  void CloseIdle();

 private:
  struct Caller {
    std::shared_ptr<Link> link;
    bool is_client = false;
    bool crosses_racks = false;
    size_t serving = 0;
  };

  Status Take(const std::shared_ptr<Caller>& caller, uint64_t call, ByteView message);
  Task<Status> Serve(std::shared_ptr<Caller> caller, uint64_t call, Request request);

  EventLoop& loop_;
  const std::string rack_;
  Traffic& traffic_;
  Handler handler_;
  std::map<Link*, std::shared_ptr<Caller>> callers_;
};

}  // namespace stripeline::volume
