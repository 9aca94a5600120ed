package poolscope.agent.library;

import java.util.Collection;
import java.util.concurrent.TimeUnit;
import poolscope.agent.pool.Loans;
import poolscope.agent.pool.PoolReport;
import poolscope.agent.util.Text;
import poolscope.agent.weave.Reflect;
import poolscope.agent.weave.Slot;

/** One Lettuce connection, pooled or not, through all its reconnects. It lives in its slot. */
final class LettuceConnection {
  /** A younger one may be on its way into a pool, or be a passing look at a cluster's layout. */
  private static final long SETTLED_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Keeps the client's source alive where the app keeps only the connection. */
  final LettuceClient client;

  private final Object connection;
  private final Object endpoint;
  private final long connectedAt = System.nanoTime();
  private volatile String server;
  private boolean pooled;

  LettuceConnection(LettuceClient client, Object connection, Object endpoint) {
    this.client = client;
    this.connection = connection;
    this.endpoint = endpoint;
    server = connectedServer();
  }

  /** Adds to the report of a pool of Lettuce connections what its loans and connections tell. */
  static void describePool(Collection<?> connections, Loans loans, Peer peer, PoolReport report) {
    for (Object each : connections) {
      LettuceConnection known = of(each);
      if (known == null) {
        continue;
      }
      known.pooled = true;
      peer.saw(known.spansCluster() ? null : known.connectedServer(), known.clientName());
      if (loans.isPinned(each) && !known.spansCluster()) {
        known.describeQueue(report);
      }
    }
    loans.describe(report, LettuceConnection::localPort);
  }

  private static LettuceConnection of(Object connection) {
    Object state = Slot.get(connection);
    return state instanceof LettuceConnection ? (LettuceConnection) state : null;
  }

  private static Integer localPort(Object connection) {
    LettuceConnection known = of(connection);
    return known == null || known.spansCluster()
        ? null
        : Text.port(Reflect.path(known.endpoint, "channel", "localAddress()"));
  }

  boolean isClosed() {
    return Reflect.flag(endpoint, "isClosed()");
  }

  /** Whether the app's threads share it, outside any pool. */
  boolean isShared() {
    return !pooled && System.nanoTime() - connectedAt >= SETTLED_NANOS;
  }

  /** Its server, or the last one while it is disconnected. */
  String server() {
    String connected = connectedServer();
    if (connected != null) {
      server = connected;
    }
    return server;
  }

  String clientName() {
    String name = Reflect.path(connection, "state", "getClientName()");
    return name == null ? Reflect.get(connection, "clientName") : name;
  }

  /** Puts its queue in the report, unless a longer one is there. */
  void describeQueue(PoolReport report) {
    // A command that is being written is in both counts, and the limit applies to each alone.
    long writing = Reflect.number(endpoint, "queueSize");
    long unanswered = size(Reflect.get(Slot.get(endpoint), "stack"));
    long queued =
        Math.max(writing, unanswered)
            + size(Reflect.get(endpoint, "disconnectedBuffer"))
            + size(Reflect.get(endpoint, "commandBuffer"));
    if (report.queued == null || queued > report.queued) {
      int limit = Reflect.path(endpoint, "clientOptions", "getRequestQueueSize()");
      report.queued = queued;
      report.queueLimit = limit == Integer.MAX_VALUE ? PoolReport.NO_LIMIT : limit;
    }
  }

  private String connectedServer() {
    return Text.address(Reflect.path(endpoint, "channel", "remoteAddress()"));
  }

  /** A cluster connection's own socket goes to any one node, and carries few of its commands. */
  private boolean spansCluster() {
    return Reflect.isA(connection, "io.lettuce.core.cluster.StatefulRedisCluster");
  }

  private static int size(Collection<?> queue) {
    return queue == null ? 0 : queue.size();
  }
}
