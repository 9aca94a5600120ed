package poolscope.agent.pool;

import java.util.concurrent.atomic.AtomicLongFieldUpdater;

/** The current borrow of one connection. It is used again for the next, which spares the heap. */
final class Loan {
  /** In place of a time, while the connection is in its pool. */
  static final long IN_POOL = Long.MIN_VALUE;

  private static final AtomicLongFieldUpdater<Loan> SINCE =
      AtomicLongFieldUpdater.newUpdater(Loan.class, "since");

  final Object connection;
  private volatile boolean pinned;

  /** Written after {@link #site}, so whoever sees a borrow also sees its site. */
  private volatile long since = IN_POOL;

  private Site site;

  Loan(Object connection) {
    this.connection = connection;
  }

  void begin(long now, Site borrower) {
    if (pinned) {
      pinned = false;
    }
    site = borrower;
    SINCE.lazySet(this, now);
  }

  /** The time for which it was in use: none if it was pinned, or was not out. */
  long end(long now) {
    long began = since;
    SINCE.lazySet(this, IN_POOL);
    site = null;
    return began == IN_POOL || pinned ? 0 : now - began;
  }

  /** Whether it is out, and kept on purpose. */
  boolean isPinned() {
    return pinned && since != IN_POOL;
  }

  /** Lasts until the next borrow begins. */
  void pin() {
    pinned = true;
  }

  long since() {
    return since;
  }

  /** The code that borrowed it at that time; null if unknown, or if it has been lent again. */
  String site(long began) {
    Site borrower = site;
    String text = borrower == null ? null : borrower.text();
    return since == began ? text : null;
  }
}
