// The ends of a step. No call here waits: a port that cannot go on says what would let it.
#pragma once

#include <cstring>
#include <optional>
#include <string>

#include "base/block_ref.h"
#include "base/wait.h"

namespace stripeline {

// Who is at fault if a port fails. With neither field, it is this node as a whole.
struct Blame {
  std::string peer;
  std::optional<BlockRef> block;
};

// What a node's steps are waiting for.
struct Stall {
  WaitSet& waits;
  bool busy = false;        // A disk, a cap or the position limit: something here that will end.
  std::string waiting_for;  // A node whose stream has run dry.
  std::string blocked_by;   // A node that is not taking its stream as fast as it comes.
};

class Port {
 public:
  virtual ~Port() = default;

  virtual Blame blame() const { return {}; }
  // After Peek or Room gave nothing: adds what would change that.
  virtual void Await(Stall& /*stall*/) const {}
};

class InputPort : public Port {
 public:
  // The next bytes, or none if they are not here yet. Only while the port has more to give.
  virtual Result<ByteView> Peek() = 0;
  virtual void Consume(size_t bytes) = 0;
};

class OutputPort : public Port {
 public:
  // Where the next bytes go, or nowhere if it is full. Only while the port has more to take.
  virtual Result<MutableByteView> Room() = 0;
  // Takes at most Room()'s size. `bytes` may be the start of Room() itself, filled in place.
  virtual void Put(ByteView bytes) = 0;
  // Moves what was put onward. True once the port's last byte is delivered, or durable.
  virtual Result<bool> Flush() = 0;
  // Adds what the last Flush left waiting, if anything.
  virtual void AwaitFlush(Stall& /*stall*/) const {}

 protected:
  static void CopyUnlessInPlace(ByteView bytes, uint8_t* room) {
    if (bytes.data() != room) std::memcpy(room, bytes.data(), bytes.size());
  }
};

}  // namespace stripeline
