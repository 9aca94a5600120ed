package poolscope.agent.library;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import poolscope.agent.pool.Loans;
import poolscope.agent.pool.Origin;
import poolscope.agent.pool.PoolReport;
import poolscope.agent.pool.Source;
import poolscope.agent.pool.Sources;
import poolscope.agent.weave.HookedClass;
import poolscope.agent.weave.Lender;
import poolscope.agent.weave.Reflect;
import poolscope.agent.weave.Slot;

/** A HikariCP pool. Its loans are known by their {@code PoolEntry}. */
final class HikariPool extends Lender implements Source {
  private static final String PACKAGE = "com.zaxxer.hikari.";

  /** Numbered in order of first use, which differs from run to run. */
  private static final String DEFAULT_NAME = "HikariPool-\\d+";

  private static final long SHUT_DOWN = 2;

  private final Object pool;
  private final Object config;
  private final Origin origin;
  private final Loans loans = new Loans();
  private final Peer peer = new Peer();
  private final LongAdder created = new LongAdder();
  private final LongAdder destroyed = new LongAdder();

  private HikariPool(Object pool) {
    this.pool = pool;
    config = Reflect.get(pool, "config");
    // The config is the data source, which may have been made long before its first use.
    Origin owner = Slot.fill(config, Origin::current);
    String name = Reflect.get(pool, "poolName");
    origin = owner.named(name == null || name.matches(DEFAULT_NAME) ? null : name);
  }

  static void hook(List<HookedClass> classes) {
    classes.add(
        new HookedClass(PACKAGE + "HikariDataSource")
            .constructed(".*", (dataSource, args) -> Slot.fill(dataSource, Origin::current)));
    classes.add(
        new HookedClass(PACKAGE + "pool.HikariPool")
            .constructed("HikariConfig", (pool, args) -> Sources.add(of(pool)))
            .borrows("getConnection:long")
            .returns("recycle:PoolEntry"));
    classes.add(
        new HookedClass(PACKAGE + "pool.PoolEntry")
            .constructed("Connection,PoolBase,.*", (entry, args) -> of(args[1]).created.increment())
            .before("close:", (entry, args) -> of(Reflect.get(entry, "hikariPool")).closed(entry)));
  }

  /** The constructor opens the first connection, so any hook can be the first. */
  private static HikariPool of(Object pool) {
    return Slot.fill(pool, () -> new HikariPool(pool));
  }

  @Override
  protected void lent(Object connection, long since) {
    loans.lent(Reflect.get(connection, "poolEntry"), since);
  }

  @Override
  protected void failed(Throwable thrown, long since) {
    loans.failed(since, Reflect.isA(thrown, "java.sql.SQLTransientConnectionException"));
  }

  @Override
  protected void returned(Object entry) {
    loans.returned(entry);
  }

  private void closed(Object entry) {
    loans.ended(entry);
    destroyed.increment();
  }

  @Override
  public boolean isClosed() {
    return Reflect.number(pool, "poolState") == SHUT_DOWN;
  }

  @Override
  public List<PoolReport> read() {
    PoolReport report = new PoolReport(origin, "hikaricp");
    report.max = Reflect.number(config, "maxPoolSize");
    report.minIdle = Reflect.number(config, "minIdle");
    long waitMillis = Reflect.number(config, "connectionTimeout");
    report.maxWaitSeconds =
        waitMillis == Integer.MAX_VALUE ? PoolReport.NO_LIMIT : waitMillis / 1e3;
    report.split(
        () -> Reflect.number(pool, "getTotalConnections()"),
        () -> Reflect.number(pool, "getIdleConnections()"));
    report.pending = Reflect.number(pool, "getThreadsAwaitingConnection()");
    report.destroyed = destroyed.sum();
    report.created = created.sum();
    loans.describe(report, entry -> Jdbc.localPort(Reflect.get(entry, "connection")));

    List<?> entries = Reflect.path(pool, "connectionBag", "values()");
    Object any = entries.isEmpty() ? null : Reflect.get(entries.get(0), "connection");
    peer.saw(Jdbc.server(Reflect.get(config, "jdbcUrl"), any), null);
    peer.describe(report);
    return Collections.singletonList(report);
  }
}
