#include "qfs-shim/order.h"

#include <gtest/gtest.h>

#include <random>

namespace stripeline::qfs {
namespace {

constexpr std::string_view kCapturedOrder =
    "REPLICATE 2835159448\r\nc:573919045c717b8\r\nP:7\r\nH:1001f\r\nTL:f\r\nTH:f\r\nV:0\r\n"
    "O:4000000\r\nST:2\r\nSN:6\r\nSR:3\r\nSS:10000\r\nMP:6aa4\r\nVT:1\r\nS:7004d2\r\n\r\n";

TEST(Order, ReadsACapturedOne) {
  const Order order = Order::Read(Message(std::string(kCapturedOrder))).value();
  EXPECT_EQ(order.striping.code().name(), "qcrs-6-3");
  EXPECT_EQ(std::tuple(order.file, order.chunk, order.version), std::tuple(7, 0x1001f, 1));
  EXPECT_EQ(std::tuple(order.group(), order.index()), std::tuple(0U, 1));
  EXPECT_EQ(std::tuple(order.file_bytes, order.client_port), std::tuple(7341266U, 27300));
}

TEST(Order, MutatedOnesAreRefusedOrSound) {
  std::mt19937_64 random(9);
  constexpr std::string_view kTelling = "0123f-: ";
  int taken = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string head(kCapturedOrder.substr(0, kCapturedOrder.size() - 4));
    for (uint64_t edits = 1 + random() % 3; edits > 0; --edits) {
      head.replace(random() % head.size(), random() % 2, 1 + random() % (round % 2 == 0 ? 2 : 16),
                   kTelling[random() % kTelling.size()]);
    }
    const std::optional<Order> order = Order::Read(Message(head + "\r\n\r\n"));
    if (!order) continue;
    ++taken;
    const Result<Stripe> stripe = order->striping.StripeOf(order->group(), order->file_bytes);
    ASSERT_TRUE(!stripe.ok() || stripe->BlockBytes(order->index()) <= kQfsChunkBytes) << head;
    ASSERT_FALSE(Order::Read(order->AsCopyFrom({"127.0.0.1", 1}))) << head;
  }
  EXPECT_GT(taken, 1000);
}

}  // namespace
}  // namespace stripeline::qfs
