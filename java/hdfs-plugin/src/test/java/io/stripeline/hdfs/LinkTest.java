package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.client.ErrorCode;
import io.stripeline.client.HelperLink;
import io.stripeline.client.NativeLibrary;
import io.stripeline.client.Shim;
import io.stripeline.wire.Hello;
import io.stripeline.wire.HelperMessage;
import io.stripeline.wire.Ping;
import io.stripeline.wire.RepairResult;
import io.stripeline.wire.Welcome;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.mockito.Mockito;

/** Starting, attaching, losing the helper and stopping. */
class LinkTest extends FakeHelperFixture {
  @Test
  void introducesTheDataNodeAndKeepsPinging() throws Exception {
    attach();
    assertEquals(node.getDatanodeUuid(), helper.hello.getDatanode().getId());
    assertEquals(
        "127.0.0.1:" + node.getXferPort(), helper.hello.getDatanode().getDatanodeAddress());
    assertEquals(10_000, helper.hello.getSilenceLimitMs());
    assertEquals("", helper.hello.getStockReason());
    Await.until("pings repeat", () -> helper.pings.get() >= 2);
    assertEquals("plugin", helper.tally.getOrigin());
    log.assertHas("Stripeline plugin attached to helper fake");
  }

  @Test
  void attachesToHelpersThatStartLateOrRestart() throws Exception {
    startPlugin();
    Await.until("it complains", () -> log.count("cannot reach its helper") > 0);
    for (int round = 1; round <= 2; round++) {
      startHelper();
      int attachments = round;
      Await.until("it attaches", () -> log.count("attached to helper") == attachments);
      helper.close();
      Await.until("it notices", () -> !status.isAttached());
    }
  }

  @Test
  void staysDetachedFromAnotherProtocolAndSaysSoOnce() throws Exception {
    startHelper();
    helper.welcome = Welcome.newBuilder().setProtocolVersion(99).build();
    startPlugin();
    Await.until("it has tried a few times", () -> helper.hellos.get() >= 3);
    assertFalse(status.isAttached());
    assertEquals(1, log.count("speaks protocol 99"));
  }

  static Stream<Arguments> badPackets() {
    byte[] welcome =
        HelperMessage.newBuilder().setWelcome(Welcome.getDefaultInstance()).build().toByteArray();
    return Stream.of(
        Arguments.of("garbage", new byte[] {-1, -1, -1}, "helper_malformed"),
        Arguments.of("a second welcome", welcome, "helper_malformed"),
        Arguments.of("oversized", new byte[128 * 1024 + 1], "helper_gone"),
        Arguments.of("empty", new byte[0], "helper_gone"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("badPackets")
  void badPacketEndsOnlyThatConnection(String name, byte[] packet, String reason) throws Exception {
    attach();
    group.without(1).to(node).submit();
    helper.nextRepair();
    helper.sendPacket(packet);
    assertStockRebuilt(1, reason);
    Await.until("it attaches again after " + name, () -> helper.hellos.get() == 2);
  }

  @Test
  void toleratesUnknownCallsAndStrayResults() throws Exception {
    attach();
    helper.send(HelperMessage.newBuilder().setCall(999).setRepairResult(RepairResult.newBuilder()));
    helper.call(HelperMessage.newBuilder()).assertFailed(ErrorCode.INVALID_ARGUMENT);
    assertTrue(status.isAttached());
    assertEquals(0, helper.hangUps.get());
  }

  @Test
  void badSettingLeavesTheDataNodeAlone() throws Exception {
    startPlugin(PluginSettings.QUEUE_SIZE, "many");
    assertSame(stockPool, DataNodes.pool(node));
    log.assertHas(PluginSettings.QUEUE_SIZE + " is \"many\", but must be a whole number");
  }

  @Test
  void unknownHadoopStaysStockAndSaysWhy() throws Exception {
    startHelper();
    configure();
    try (Takeover takeover = new Takeover(node, new PluginSettings(node.getConf()))) {
      takeover.start(
          datanode -> {
            throw new NoSuchFieldException("no field excludeBitSet");
          });
      status = takeover;
      Await.until("the plugin attaches", status::isAttached);
      group.without(1).to(node).submit();
      assertStockRebuilt(1, "unknown_hadoop");
      assertEquals("unknown_hadoop", helper.hello.getStockReason());
      helper.stage(group.ref(2)).assertFailed(ErrorCode.UNAVAILABLE);
      log.assertHas("no field excludeBitSet");
    }
  }

  @Test
  void stopRestoresStockAndGivesItTheRunningRepair() throws Exception {
    attach();
    assertNotSame(stockPool, DataNodes.pool(node));
    group.without(1).to(node).submit();
    helper.nextRepair();
    helper.stage(group.ref(1)).handle();
    plugin.stop();
    assertSame(stockPool, DataNodes.pool(node));
    group.awaitExactCopy(node, 1);
    assertOutcome(1, Map.of("repairs.fell_back.helper_gone", 1L));
  }

  @Test
  void pingsGoOnAfterAShortageOfMemory() throws Exception {
    configure();
    startHelper();
    Shim shim = Mockito.mock(Shim.class);
    Mockito.when(shim.hello()).thenReturn(Optional.of(Hello.newBuilder()));
    Mockito.when(shim.ping()).thenThrow(new OutOfMemoryError()).thenReturn(Ping.newBuilder());
    NativeLibrary.load("");
    try (HelperLink link = new HelperLink(helper.socket.toString(), 10_000)) {
      link.start(shim);
      Await.until("a ping comes", () -> helper.pings.get() > 0);
    }
    assertEquals(1, helper.hellos.get());
  }
}
