package poolscope.agent.library;

import java.net.Socket;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import poolscope.agent.pool.Origin;
import poolscope.agent.util.Text;
import poolscope.agent.weave.Hook;
import poolscope.agent.weave.HookedClass;
import poolscope.agent.weave.Reflect;
import poolscope.agent.weave.Slot;

/** What Jedis adds to a {@link CommonsPool}: addresses, and names for the pools it makes later. */
final class Jedis {
  private Jedis() {}

  static void hook(List<HookedClass> classes) {
    // These methods first run while the app builds its client, and later on a change of servers.
    classes.add(
        new HookedClass("redis.clients.jedis.JedisClusterInfoCache")
            .around(Jedis::enterNode, "setupNodeIfNotExist:HostAndPort"));
    classes.add(
        new HookedClass("redis.clients.jedis.providers.SentineledConnectionProvider")
            .around(
                (provider, args) -> Slot.fill(provider, Origin::current).enter(),
                "(initSentinels|initMaster):.*"));
    classes.add(
        new HookedClass("redis.clients.jedis.mcf.MultiDbConnectionProvider")
            .around(Jedis::enterNode, "addDatabaseInternal:.*"));

    // Up to 3.5, this thread races the app's to make the pool.
    classes.add(makesPoolsIn("redis.clients.jedis.JedisSentinelPool$MasterListener", "run:"));
    // After a failover, the next borrower makes the pool again.
    classes.add(
        makesPoolsIn(
            "redis.clients.jedis.mcf.MultiDbConnectionProvider$Database", "getConnection:"));
  }

  private static Hook.Exit enterNode(Object client, Object[] args) {
    return Slot.fill(client, () -> Origin.current().node()).enter();
  }

  /** Pools made in the method get the origin that its object was made under. */
  private static HookedClass makesPoolsIn(String className, String method) {
    return new HookedClass(className)
        .constructed(".*", (owner, args) -> Slot.fill(owner, Origin::current))
        .around((owner, args) -> Slot.<Origin>get(owner).enter(), method);
  }

  static void describePool(Object factory, List<Object> connections, Peer peer) {
    String server = configuredServer(factory);
    for (int i = 0; server == null && i < connections.size(); i++) {
      Socket socket = socket(connections.get(i));
      server = socket == null ? null : Text.address(socket.getRemoteSocketAddress());
    }
    String clientName = Reflect.path(factory, "clientConfig", "getClientName()");
    peer.saw(server, clientName == null ? Reflect.get(factory, "clientName") : clientName);
  }

  static Integer localPort(Object connection) {
    Socket socket = socket(connection);
    return socket == null || socket.getLocalPort() <= 0 ? null : socket.getLocalPort();
  }

  /** Where the next connection will go, which Sentinel changes; null for an app's own factory. */
  private static String configuredServer(Object factory) {
    Object sockets = Reflect.get(factory, "jedisSocketFactory");
    if (sockets == null) {
      sockets = Reflect.path(factory, "connectionBuilder", "socketFactory");
    }
    Object address = Reflect.get(sockets, "getSocketHostAndPort()");
    Object inEarlyJedis3 = Reflect.get(factory, "hostAndPort");
    if (address == null && inEarlyJedis3 instanceof AtomicReference) {
      address = ((AtomicReference<?>) inEarlyJedis3).get();
    }
    return Text.address(Reflect.get(address, "getHost()"), Reflect.get(address, "getPort()"));
  }

  /** Pools lend a {@code Connection}, or a {@code Jedis} that has one. */
  private static Socket socket(Object lent) {
    Object connection = Reflect.either(lent, "connection", "client");
    return Reflect.get(connection == null ? lent : connection, "socket");
  }
}
