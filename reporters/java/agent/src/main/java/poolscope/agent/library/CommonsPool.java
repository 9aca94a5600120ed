package poolscope.agent.library;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import poolscope.agent.pool.Loans;
import poolscope.agent.pool.Origin;
import poolscope.agent.pool.PoolReport;
import poolscope.agent.pool.Source;
import poolscope.agent.pool.Sources;
import poolscope.agent.weave.HookedClass;
import poolscope.agent.weave.Lender;
import poolscope.agent.weave.Reflect;
import poolscope.agent.weave.Slot;

/** A commons-pool2 {@code GenericObjectPool}: every Jedis pool, and Lettuce's blocking one. */
final class CommonsPool extends Lender implements Source {
  private static final String DEFAULT_JMX_PREFIX = "pool";

  private final Object pool;
  private final Origin origin;
  private final Loans loans = new Loans();
  private final Peer peer = new Peer();
  private Client client;

  private CommonsPool(Object pool, Object factory, Object config) {
    this.pool = pool;
    String prefix = Reflect.get(config, "getJmxNamePrefix()");
    origin = Origin.current().named(DEFAULT_JMX_PREFIX.equals(prefix) ? null : prefix);
    client = Client.of(factory);
  }

  static void hook(List<HookedClass> classes) {
    classes.add(
        new HookedClass("org.apache.commons.pool2.impl.GenericObjectPool")
            .constructed(
                "PooledObjectFactory,GenericObjectPoolConfig",
                (pool, args) ->
                    Slot.set(pool, Sources.add(new CommonsPool(pool, args[0], args[1]))))
            .borrows("borrowObject:Duration", "borrowObject:long")
            .returns("returnObject:Object")
            // Broken and abandoned connections never come back through returnObject.
            .before(
                "destroy:PooledObject.*",
                (pool, args) -> Slot.<CommonsPool>get(pool).loans.ended(unwrap(args[0]))));
  }

  private static Object unwrap(Object pooledObject) {
    return Reflect.get(pooledObject, "getObject()");
  }

  @Override
  protected void lent(Object connection, long since) {
    loans.lent(connection, since);
  }

  @Override
  protected void failed(Throwable thrown, long since) {
    loans.failed(since, isTimeout(thrown));
  }

  @Override
  protected void returned(Object connection) {
    loans.returned(connection);
  }

  /** The same exception also says that a new connection failed its test. */
  private static boolean isTimeout(Throwable thrown) {
    String message = String.valueOf(thrown.getMessage());
    return thrown instanceof NoSuchElementException
        && (message.startsWith("Timeout waiting") || message.startsWith("Pool exhausted"));
  }

  @Override
  public boolean isClosed() {
    return Reflect.flag(pool, "closed");
  }

  @Override
  public void pin(Object connection) {
    loans.pin(connection);
  }

  @Override
  public List<PoolReport> read() {
    Map<?, ?> all = Reflect.get(pool, "allObjects");
    List<Object> connections = new ArrayList<>();
    for (Object pooledObject : all.values()) {
      connections.add(unwrap(pooledObject));
    }
    if (client == Client.OTHER && !connections.isEmpty()) {
      client = Client.of(connections.get(0));
    }

    PoolReport report = new PoolReport(origin, "commons-pool2");
    report.max = PoolReport.limit(Reflect.number(pool, "getMaxTotal()"));
    report.maxIdle = PoolReport.limit(Reflect.number(pool, "getMaxIdle()"));
    // The pool caps this at maxIdle, even where that is -1.
    report.minIdle = Math.max(Reflect.number(pool, "getMinIdle()"), 0);
    report.maxWaitSeconds = maxWaitSeconds();
    report.split(all::size, () -> Reflect.number(pool, "getNumIdle()"));
    report.pending = Reflect.number(pool, "getNumWaiters()");
    report.destroyed = Reflect.number(pool, "getDestroyedCount()");
    report.created = Reflect.number(pool, "getCreatedCount()");

    if (client == Client.JEDIS) {
      report.library = origin.library("jedis");
      Jedis.describePool(Reflect.get(pool, "factory"), connections, peer);
      loans.describe(report, Jedis::localPort);
    } else if (client == Client.LETTUCE) {
      report.library = origin.library("lettuce");
      LettuceConnection.describePool(connections, loans, peer, report);
    } else {
      loans.describe(report, connection -> null);
    }
    peer.describe(report);
    return Collections.singletonList(report);
  }

  private double maxWaitSeconds() {
    if (!Reflect.flag(pool, "getBlockWhenExhausted()")) {
      return 0;
    }
    long millis = Reflect.number(pool, "getMaxWaitMillis()");
    return millis < 0 ? PoolReport.NO_LIMIT : millis / 1e3;
  }

  /** Whose connections the pool holds. */
  private enum Client {
    JEDIS,
    LETTUCE,
    OTHER;

    static Client of(Object factoryOrConnection) {
      if (Reflect.isA(factoryOrConnection, "redis.clients.")) {
        return JEDIS;
      }
      return Reflect.isA(factoryOrConnection, "io.lettuce.") ? LETTUCE : OTHER;
    }
  }
}
