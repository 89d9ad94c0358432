package io.stripeline.qfs;

/** A metaserver or a chunkserver. */
final class Server {
  final String host;
  final int port;

  Server(String host, int port) {
    this.host = host;
    this.port = port;
  }

  /** Helpers know a chunkserver by this. */
  @Override
  public String toString() {
    return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
  }
}
