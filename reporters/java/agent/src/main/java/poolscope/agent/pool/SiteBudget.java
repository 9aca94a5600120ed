package poolscope.agent.pool;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Captures the stacks of a pool's borrowers for as long as that takes no more than a share of one
 * core. A quiet pool gets them all; a busy one gets a sample.
 */
public final class SiteBudget {
  /** The share of all pools together, unasked. */
  public static final double ROUTINE_SHARE = 0.002;

  /** The share of all suspect pools together. */
  public static final double SUSPECT_SHARE = 0.05;

  /** How much unused time is saved up for a burst. */
  private static final long SAVED_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** A capture that took longer was interrupted, by the collector or the scheduler. */
  private static final long MAX_COST_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

  private final LongSupplier clock;

  /** The time by which the captures so far will have been earned. */
  private final AtomicLong earnedAt;

  private volatile double share = ROUTINE_SHARE;

  SiteBudget(LongSupplier clock) {
    this.clock = clock;
    earnedAt = new AtomicLong(clock.getAsLong() - SAVED_NANOS);
  }

  /** This pool's part of one core. */
  public double share() {
    return share;
  }

  /** Sets {@link #share()}. */
  public void allow(double newShare) {
    share = newShare;
  }

  /** The caller's stack, or null if the budget is spent. */
  Site capture(long now) {
    if (now - earnedAt.get() < 0) {
      return null;
    }
    Site site = new Site();
    long cost = Math.min(clock.getAsLong() - now, MAX_COST_NANOS);
    long earning = (long) (cost / share);
    earnedAt.updateAndGet(at -> (now - at > SAVED_NANOS ? now - SAVED_NANOS : at) + earning);
    return site;
  }
}
