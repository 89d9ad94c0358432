package io.stripeline.client;

import io.stripeline.wire.Done;
import io.stripeline.wire.FilesReply;
import io.stripeline.wire.HelperMessage;
import io.stripeline.wire.ShimMessage;
import java.io.FileDescriptor;

/**
 * A call from the helper, to be answered once, from any thread. The answer goes to the connection
 * that asked, and is dropped if that has ended.
 */
public final class IncomingCall {
  private final HelperConnection connection;
  private final HelperMessage message;

  IncomingCall(HelperConnection connection, HelperMessage message) {
    this.connection = connection;
    this.message = message;
  }

  public HelperMessage message() {
    return message;
  }

  /** Returns whether the answer was sent. The caller still owns its descriptors. */
  public boolean answerWithFiles(long handle, String volume, FileDescriptor... dataAndMeta) {
    FilesReply.Builder files = FilesReply.newBuilder().setHandle(handle).setVolume(volume);
    return connection.send(answer().setFiles(files), dataAndMeta);
  }

  public void succeed() {
    connection.send(answer().setDone(Done.getDefaultInstance()));
  }

  public void fail(CallException failure) {
    Done.Builder done =
        Done.newBuilder()
            .setError(
                io.stripeline.wire.Error.newBuilder()
                    .setCode(failure.code().number())
                    .setMessage(failure.getMessage()));
    connection.send(answer().setDone(done));
  }

  private ShimMessage.Builder answer() {
    return ShimMessage.newBuilder().setCall(message.getCall());
  }
}
