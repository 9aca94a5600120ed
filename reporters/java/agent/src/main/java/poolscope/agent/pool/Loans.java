package poolscope.agent.pool;

import java.util.AbstractMap.SimpleEntry;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** The borrows and returns of one pool: which connections are out, since when, and to whom. */
public final class Loans {
  private static final int MAX_HELD = 32;
  private static final double NANOS_PER_SECOND = 1e9;

  private final Map<Key, Loan> known = new ConcurrentHashMap<>();
  private final LongAdder borrowed = new LongAdder();
  private final LongAdder timeouts = new LongAdder();
  // Not longs: ten thousand waiters would overflow one within days.
  private final DoubleAdder waitNanos = new DoubleAdder();
  private final DoubleAdder holdNanos = new DoubleAdder();
  private final LongSupplier clock;
  private final SiteBudget siteBudget;

  public Loans() {
    this(System::nanoTime);
  }

  Loans(LongSupplier clock) {
    this.clock = clock;
    siteBudget = new SiteBudget(clock);
  }

  /** The time to pass as {@code since} when a borrow that begins now has ended. */
  public long now() {
    return clock.getAsLong();
  }

  /** The calling thread has borrowed a connection. */
  public void lent(Object connection, long since) {
    long now = now();
    Loan loan = known.get(new Key(connection));
    record(loan == null ? open(connection) : loan, since, now, siteBudget.capture(now));
  }

  /** A borrow ended without a connection. */
  public void failed(long since, boolean timedOut) {
    waitNanos.add(now() - since);
    if (timedOut) {
      timeouts.increment();
    }
  }

  /**
   * The calling thread has asked for a connection, which may come later and on another thread. It
   * can then be back before it is seen to leave, so such a pool must call {@link #keepOnly}.
   * Returns a promise of the connection that is kept once the loan is noted.
   */
  public CompletionStage<?> promised(
      Object promise, long since, Class<? extends Throwable> timeout) {
    Site site = siteBudget.capture(now());
    return ((CompletionStage<?>) promise)
        .whenComplete(
            (connection, error) -> {
              if (error == null) {
                record(open(connection), since, now(), site);
              } else {
                Throwable cause = error instanceof CompletionException ? error.getCause() : error;
                failed(since, timeout.isInstance(cause));
              }
            });
  }

  /**
   * The connection is being returned. It stays known, which makes its next borrow cheap, so the
   * pool must call {@link #ended} when it drops it. Does nothing if it is not out.
   */
  public void returned(Object connection) {
    close(known.get(new Key(connection)));
  }

  /** The connection is being returned or destroyed, and is forgotten. */
  public void ended(Object connection) {
    close(known.remove(new Key(connection)));
  }

  /** Marks the connection, if it is out, as kept on purpose. Such time is not hold time. */
  public void pin(Object connection) {
    Loan loan = known.get(new Key(connection));
    if (loan != null) {
      loan.pin();
    }
  }

  public boolean isPinned(Object connection) {
    Loan loan = known.get(new Key(connection));
    return loan != null && loan.isPinned();
  }

  /** Forgets loans of connections that the pool does not have out. */
  public void keepOnly(Collection<?> all, Collection<?> idle) {
    // The loans are read first, so one that begins meanwhile is not taken for stale.
    List<Loan> before = new ArrayList<>(known.values());
    Set<Object> out = Collections.newSetFromMap(new IdentityHashMap<>());
    out.addAll(all);
    idle.forEach(out::remove);
    for (Loan loan : before) {
      if (!out.contains(loan.connection)) {
        known.remove(new Key(loan.connection), loan);
      }
    }
  }

  /** Adds the totals and the held connections to a report whose {@code active} is set. */
  public void describe(PoolReport report, Function<Object, Integer> localPort) {
    boolean allPinned = report.origin.isSubscriber();
    report.siteBudget = siteBudget;
    report.borrowed = borrowed.sum();
    report.timeouts = timeouts.sum();
    report.waitSeconds = waitNanos.sum() / NANOS_PER_SECOND;
    report.holdSeconds = allPinned ? 0 : holdNanos.sum() / NANOS_PER_SECOND;

    long pinned = 0;
    List<Map.Entry<Loan, Long>> inUse = new ArrayList<>();
    for (Loan loan : known.values()) {
      long since = loan.since();
      if (loan.isPinned()) {
        pinned++;
      } else if (since != Loan.IN_POOL) {
        inUse.add(new SimpleEntry<>(loan, since));
      }
    }
    long now = now();
    // Connections come and go while they are read: list no more than the pool had out.
    long active = Math.max(report.active, 0);
    report.pinned = allPinned ? active : Math.min(pinned, active);
    inUse.sort(Comparator.comparingLong(borrow -> borrow.getValue() - now));
    int listed = (int) Math.min(Math.min(inUse.size(), MAX_HELD), active - report.pinned);

    report.held = new ArrayList<>(listed);
    for (Map.Entry<Loan, Long> borrow : inUse.subList(0, listed)) {
      PoolReport.Held held = new PoolReport.Held();
      held.seconds = (now - borrow.getValue()) / NANOS_PER_SECOND;
      held.port = localPort.apply(borrow.getKey().connection);
      held.site = borrow.getKey().site(borrow.getValue());
      report.held.add(held);
    }
    report.oldestBorrowSeconds = listed == 0 ? 0 : report.held.get(0).seconds;
  }

  private Loan open(Object connection) {
    Loan loan = new Loan(connection);
    known.put(new Key(connection), loan);
    return loan;
  }

  private void record(Loan loan, long since, long now, Site site) {
    borrowed.increment();
    waitNanos.add(now - since);
    loan.begin(now, site);
  }

  private void close(Loan loan) {
    if (loan != null) {
      holdNanos.add(loan.end(now()));
    }
  }

  /** Compares connections by identity, as pools do. */
  private static final class Key {
    private final Object connection;

    Key(Object connection) {
      this.connection = connection;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Key && ((Key) other).connection == connection;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(connection);
    }
  }
}
