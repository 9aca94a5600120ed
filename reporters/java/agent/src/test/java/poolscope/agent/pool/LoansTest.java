package poolscope.agent.pool;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class LoansTest {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  private final AtomicLong clock = new AtomicLong();
  private final Loans loans = new Loans(clock::get);

  private PoolReport report(long active) {
    PoolReport report = new PoolReport(Origin.of("cache"), "jedis");
    report.active = active;
    loans.describe(report, connection -> (Integer) connection);
    return report;
  }

  private Integer lendAndWaitASecond(Integer port) {
    loans.lent(port, clock.get());
    clock.addAndGet(SECOND);
    return port;
  }

  @Test
  void listsThe32LongestHeldButNotThePinned() {
    loans.pin(lendAndWaitASecond(0));
    for (int port = 1; port <= 40; port++) {
      lendAndWaitASecond(port);
    }
    PoolReport report = report(41);
    assertEquals(1, report.pinned);
    assertEquals(40, report.oldestBorrowSeconds);
    assertEquals(32, report.held.size());
    assertEquals(1, report.held.get(0).port);
    assertEquals(32, report.held.get(31).port);
  }

  @Test
  void aPinEndsWithItsLoan() {
    Integer connection = lendAndWaitASecond(1);
    loans.pin(connection);
    loans.returned(connection);
    assertEquals(0, report(1).pinned);
    lendAndWaitASecond(connection);
    assertEquals(0, report(1).pinned);
  }

  @Test
  void pinnedTimeIsNotHoldTime() {
    Integer connection = lendAndWaitASecond(1);
    loans.pin(connection);
    loans.returned(connection);
    assertEquals(0, report(0).holdSeconds);
  }

  @Test
  void eachBorrowOfOneConnectionIsTimedFromItsOwnStart() {
    Integer connection = lendAndWaitASecond(1);
    loans.returned(connection);
    clock.addAndGet(5 * SECOND);
    assertEquals(0, report(1).held.size());

    lendAndWaitASecond(connection);
    assertEquals(1, report(1).oldestBorrowSeconds);
    loans.returned(connection);
    assertEquals(2, report(0).borrowed);
    assertEquals(2, report(0).holdSeconds);
  }

  @Test
  void aSecondReturnAddsNoHoldTime() {
    Integer connection = lendAndWaitASecond(1);
    loans.returned(connection);
    clock.addAndGet(SECOND);
    loans.returned(connection);
    loans.ended(connection);
    assertEquals(1, report(0).holdSeconds);
  }

  @Test
  void aConnectionThatWasBackBeforeItWasSeenToLeaveIsNotHeld() {
    Integer out = lendAndWaitASecond(1);
    Integer back = 2;
    CompletableFuture<Integer> promise = new CompletableFuture<>();
    loans.promised(promise, clock.get(), CancellationException.class);
    loans.ended(back);
    promise.complete(back);

    loans.keepOnly(Arrays.asList(out, back), Collections.singletonList(back));
    assertEquals(1, report(2).held.size());
    assertEquals(out, report(2).held.get(0).port);
  }

  @Test
  void everyFailedBorrowAddsItsWaitButOnlySomeAreTimeouts() {
    CompletableFuture<Integer> cancelled = new CompletableFuture<>();
    CompletableFuture<Integer> refused = new CompletableFuture<>();
    loans.promised(cancelled, 0, CancellationException.class);
    loans.promised(refused, 0, CancellationException.class);
    clock.addAndGet(SECOND);
    cancelled.cancel(false);
    refused.completeExceptionally(new IllegalStateException("connection refused"));

    PoolReport report = report(0);
    assertEquals(1, report.timeouts);
    assertEquals(0, report.borrowed);
    assertEquals(2, report.waitSeconds);
  }
}
