package poolscope.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static poolscope.tests.support.Machine.eventually;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import poolscope.tests.support.App;
import poolscope.tests.support.Poolscope;
import poolscope.tests.support.Redis;
import poolscope.tests.support.Stack;
import poolscope.tests.support.Stack.Java;
import poolscope.tests.support.WithMachine;

/** Lettuce without a pool. */
class SharedConnectionTest extends WithMachine {
  private static final String POOL = "SharedLettuceApp";

  static Stream<Stack> stacks() {
    return Stream.of(
        new Stack(POOL, Java.V8, "io.lettuce:lettuce-core:5.3.7.RELEASE"),
        new Stack(POOL, Java.BUILD, "io.lettuce:lettuce-core:6.5.5.RELEASE"),
        new Stack(POOL, Java.V25, Stack.LETTUCE_NOW));
  }

  @ParameterizedTest
  @MethodSource("stacks")
  void countsCommandsThatAwaitAReplyOrAConnection(Stack stack) throws Exception {
    Redis redis = new Redis(machine);
    Poolscope poolscope = new Poolscope(machine);
    App app = App.start(machine, poolscope, stack, redis.port, 5000);

    app.tell("10");
    eventually(
        () ->
            poolscope
                .pool(POOL)
                .expect("library", "lettuce")
                .expect("server", redis.address)
                .expect("client_name", "cart")
                .expect("max", 1)
                .expect("active", 1)
                .expect("pinned", 1)
                .expect("queued", 0)
                .expect("queue_limit", 5000));

    redis.signal("STOP");
    app.tell("700");
    eventually(() -> poolscope.pool(POOL).expect("queued", 700));
    redis.signal("CONT");
    eventually(() -> poolscope.pool(POOL).expect("queued", 0));

    redis.signal("KILL");
    app.tell("30");
    eventually(
        () -> {
          // Lettuce fails a command that it wrote before it saw the reset.
          int unfinished = Integer.parseInt(app.tell("unfinished"));
          assertNotEquals(0, unfinished);
          poolscope.pool(POOL).expect("queued", unfinished).expect("server", redis.address);
        });

    app.tell("close");
    eventually(() -> assertEquals(Set.of(), poolscope.poolNames()));
    assertEquals(List.of(), app.agentLog());
  }
}
