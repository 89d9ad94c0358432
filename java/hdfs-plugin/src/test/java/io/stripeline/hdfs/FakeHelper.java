package io.stripeline.hdfs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import io.stripeline.client.ErrorCode;
import io.stripeline.shaded.protobuf.ByteString;
import io.stripeline.wire.BlockRef;
import io.stripeline.wire.Hello;
import io.stripeline.wire.HelperMessage;
import io.stripeline.wire.OpenBlock;
import io.stripeline.wire.Placement;
import io.stripeline.wire.Pong;
import io.stripeline.wire.ReleaseBlock;
import io.stripeline.wire.RepairResult;
import io.stripeline.wire.SealBlock;
import io.stripeline.wire.ShimMessage;
import io.stripeline.wire.StageBlock;
import io.stripeline.wire.Tally;
import io.stripeline.wire.Welcome;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A helper on a real socket that welcomes and pongs, and otherwise does what a test says. */
final class FakeHelper implements AutoCloseable {
  /** The plugin's answer, with paths that lead to the descriptors that came with it. */
  record Reply(ShimMessage message, List<Path> files) {
    long handle() {
      assertEquals(2, files.size(), () -> message.getDone().getError().getMessage());
      return message.getFiles().getHandle();
    }

    void assertSucceeded() {
      assertEquals("", message.getDone().getError().getMessage());
      assertEquals(ShimMessage.BodyCase.DONE, message.getBodyCase());
    }

    void assertFailed(ErrorCode code) {
      var error = message.getDone().getError();
      assertEquals(code.number(), error.getCode(), error.getMessage());
    }
  }

  final Path socket;
  final AtomicInteger hellos = new AtomicInteger();
  final AtomicInteger pings = new AtomicInteger();
  final AtomicInteger hangUps = new AtomicInteger();
  volatile Hello hello;
  volatile Tally tally = Tally.getDefaultInstance();
  volatile Welcome welcome;
  volatile boolean frozen;

  /** The repair that each pong shows further on. */
  volatile long advancingCall;

  private final Process relay;
  private final PrintWriter commands;
  private final AtomicLong lastCall = new AtomicLong();
  private final Map<Long, CompletableFuture<Reply>> calls = new ConcurrentHashMap<>();
  private final BlockingQueue<ShimMessage> inbox = new LinkedBlockingQueue<>();

  FakeHelper(Path socket) throws Exception {
    this(socket, false);
  }

  FakeHelper(Path socket, boolean tls) throws Exception {
    welcome = Welcome.newBuilder().setProtocolVersion(1).setHelperName("fake").setTls(tls).build();
    this.socket = socket;
    Files.deleteIfExists(socket);
    Path script = Path.of(FakeHelper.class.getResource("/packet_relay.py").toURI());
    relay =
        new ProcessBuilder("python3", "-S", script.toString(), socket.toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    commands = new PrintWriter(relay.outputWriter(US_ASCII), true);
    BufferedReader events = relay.inputReader(US_ASCII);
    assertEquals("listening", events.readLine());
    Threads.daemon("fake-helper", () -> events.lines().forEach(this::onEvent)).start();
  }

  private void onEvent(String line) {
    if (line.equals("closed")) {
      hangUps.incrementAndGet();
      return;
    }
    String[] words = line.split(" ", -1);
    try {
      ShimMessage message = ShimMessage.parseFrom(HexFormat.of().parseHex(words[1]));
      onMessage(message, Arrays.stream(words).skip(2).map(Path::of).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void onMessage(ShimMessage message, List<Path> files) {
    HelperMessage.Builder answer = HelperMessage.newBuilder().setCall(message.getCall());
    switch (message.getBodyCase()) {
      case HELLO -> {
        hello = message.getHello();
        answerUnlessFrozen(answer.setWelcome(welcome));
        hellos.incrementAndGet();
      }
      case PING -> {
        tally = message.getPing().getTally();
        answerUnlessFrozen(
            answer.setPong(Pong.newBuilder().putStagedBytes(advancingCall, pings.get())));
        pings.incrementAndGet();
      }
      case FILES, DONE -> calls.remove(message.getCall()).complete(new Reply(message, files));
      default -> inbox.add(message);
    }
  }

  private void answerUnlessFrozen(HelperMessage.Builder answer) {
    if (!frozen) {
      send(answer);
    }
  }

  /** Waits for the next repair, grant or cancel, which must be of this kind. */
  ShimMessage next(ShimMessage.BodyCase kind) throws InterruptedException {
    ShimMessage message = inbox.poll(Await.LIMIT_MS, MILLISECONDS);
    assertNotNull(message, "no " + kind + " came");
    assertEquals(kind, message.getBodyCase());
    return message;
  }

  ShimMessage nextRepair() throws InterruptedException {
    return next(ShimMessage.BodyCase.REPAIR);
  }

  /** How many repairs, grants and cancels have come and not been taken. */
  int unread() {
    return inbox.size();
  }

  void answer(ShimMessage repair, RepairResult.Builder result) {
    send(HelperMessage.newBuilder().setCall(repair.getCall()).setRepairResult(result));
  }

  CompletableFuture<Reply> startOpen(BlockRef block) {
    return start(HelperMessage.newBuilder().setOpen(OpenBlock.newBuilder().setBlock(block)));
  }

  Reply open(BlockRef block) throws Exception {
    return startOpen(block).get(Await.LIMIT_MS, MILLISECONDS);
  }

  Reply openForClient(BlockRef block, byte[] token) throws Exception {
    var client = OpenBlock.Client.newBuilder().setToken(ByteString.copyFrom(token));
    var open = OpenBlock.newBuilder().setBlock(block).setClient(client);
    return call(HelperMessage.newBuilder().setOpen(open));
  }

  Reply stage(BlockRef block) throws Exception {
    return stage(block, Placement.newBuilder());
  }

  Reply stage(BlockRef block, Placement.Builder placement) throws Exception {
    StageBlock.Builder stage = StageBlock.newBuilder().setBlock(block).setPlacement(placement);
    return call(HelperMessage.newBuilder().setStage(stage));
  }

  Reply stageForClient(BlockRef block, byte[] token) throws Exception {
    var client = OpenBlock.Client.newBuilder().setToken(ByteString.copyFrom(token));
    return call(
        HelperMessage.newBuilder()
            .setStage(StageBlock.newBuilder().setBlock(block).setClient(client)));
  }

  Reply seal(long handle) throws Exception {
    return call(HelperMessage.newBuilder().setSeal(SealBlock.newBuilder().setHandle(handle)));
  }

  Reply release(long handle) throws Exception {
    return call(HelperMessage.newBuilder().setRelease(ReleaseBlock.newBuilder().setHandle(handle)));
  }

  Reply release(long handle, ErrorCode damage) throws Exception {
    var error = io.stripeline.wire.Error.newBuilder().setCode(damage.number());
    ReleaseBlock.Builder release = ReleaseBlock.newBuilder().setHandle(handle).setDamage(error);
    return call(HelperMessage.newBuilder().setRelease(release));
  }

  Reply call(HelperMessage.Builder message) throws Exception {
    return start(message).get(Await.LIMIT_MS, MILLISECONDS);
  }

  private CompletableFuture<Reply> start(HelperMessage.Builder message) {
    CompletableFuture<Reply> reply = new CompletableFuture<>();
    message.setCall(lastCall.incrementAndGet());
    calls.put(message.getCall(), reply);
    send(message);
    return reply;
  }

  void send(HelperMessage.Builder message) {
    sendPacket(message.build().toByteArray());
  }

  void sendPacket(byte[] packet) {
    commands.println("send " + HexFormat.of().formatHex(packet));
  }

  void hangUp() {
    commands.println("hang_up");
  }

  /** Dies as a killed helper does. */
  @Override
  public void close() {
    commands.close();
    relay.onExit().join();
  }
}
