package poolscope.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static poolscope.tests.support.Machine.eventually;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import poolscope.tests.support.App;
import poolscope.tests.support.FakePoolscope;
import poolscope.tests.support.Json;
import poolscope.tests.support.Machine;
import poolscope.tests.support.Poolscope;
import poolscope.tests.support.Redis;
import poolscope.tests.support.Stack;
import poolscope.tests.support.Stack.Java;
import poolscope.tests.support.WithMachine;

/** Takes each library's pool through its states, comparing what poolscope has with its own. */
class PoolNumbersTest extends WithMachine {

  /** The numbers that the apps take from their pools, where the pool has them. */
  private static final List<String> OWN =
      List.of(
          "max min_idle max_idle max_wait_seconds active idle pending created destroyed borrowed"
              .split(" "));

  static Stream<Stack> stacks() {
    return Stream.of(
        new Stack("JedisApp", Java.V8, "redis.clients:jedis:3.0.1"),
        new Stack("JedisApp", Java.V8, "redis.clients:jedis:3.10.0"),
        new Stack("JedisApp", Java.BUILD, "redis.clients:jedis:4.4.8"),
        new Stack("JedisApp", Java.BUILD, "redis.clients:jedis:5.2.0"),
        new Stack("JedisApp", Java.V8, "redis.clients:jedis:7.5.3"),
        new Stack("RedisClientApp", Java.V25, Stack.JEDIS_NOW),
        new Stack(
            "LettuceApp",
            Java.V8,
            "io.lettuce:lettuce-core:5.3.7.RELEASE",
            "org.apache.commons:commons-pool2:2.8.1"),
        new Stack("LettuceApp", Java.V25, Stack.LETTUCE_NOW, Stack.POOL2_NOW),
        new Stack("LettuceAsyncApp", Java.BUILD, Stack.LETTUCE_NOW),
        new Stack("HikariApp", Java.V8, "com.zaxxer:HikariCP:3.4.5", Stack.H2),
        new Stack("HikariApp", Java.V25, Stack.HIKARI_NOW, Stack.H2),
        new Stack("DruidApp", Java.V8, "com.alibaba:druid:1.1.24", Stack.H2),
        new Stack("DruidApp", Java.V25, "com.alibaba:druid:1.2.28", Stack.H2));
  }

  @ParameterizedTest
  @MethodSource("stacks")
  void reportsWhatThePoolItselfSays(Stack stack) throws Exception {
    boolean jdbc = stack.libraries().contains(Stack.H2);
    int port = jdbc ? Machine.freePort() : new Redis(machine).port;
    Poolscope poolscope = new Poolscope(machine);
    App app = App.start(machine, poolscope, stack, port);
    String name = stack.main();

    for (int i = 0; i < 5; i++) {
      app.tell("use");
    }
    List<String> held = List.of(app.tell("hold"), app.tell("hold"), app.tell("hold"));
    assertEquals("true", app.tell("time-out"));
    eventually(
        () -> {
          Json pool = agreed(poolscope.pool(name), app).expect("active", 3).expect("pinned", 0);
          assertEquals(held, portsAndSites(pool), "longest held first");
          pool.expect("oldest_borrow_seconds", pool.list("held").get(0).number("seconds"));
        });
    Json pool =
        poolscope
            .pool(name)
            .expect("app", name)
            .expect("library", library(stack))
            .expect("server", "127.0.0.1:" + port)
            .expect("client_name", jdbc ? null : "cart");
    assertTrue(pool.text("process").matches(".+:" + app.pid()), pool::toString);

    if (pool.number("max_wait_seconds") > 0) {
      app.tell("wait");
      eventually(() -> poolscope.pool(name).expect("pending", 1));
    }
    app.tell("release");
    app.tell("discard");
    eventually(() -> assertEquals(held.subList(2, 3), portsAndSites(poolscope.pool(name))));
    app.tell("release");
    // An async pool's borrow is noted on another thread, which may run after the app's has woken.
    double lag = name.equals("LettuceAsyncApp") ? 0.25 : 0;
    eventually(
        () -> {
          Json rested = agreed(poolscope.pool(name), app).expect("active", 0);
          assertEquals(List.of(), rested.expect("oldest_borrow_seconds", 0).list("held"));
          Json own = Json.parse(app.tell("stats"));
          double waited = own.number("timeouts") * own.number("max_wait_seconds") * 0.9;
          assertBetween(waited, rested.number("wait_seconds"), own.number("wait_at_most") + lag);
          assertBetween(
              own.number("hold_at_least") - lag,
              rested.number("hold_seconds"),
              own.number("hold_at_most"));
        });
    assertEquals(Set.of(name), poolscope.poolNames());

    app.tell("close");
    eventually(() -> assertEquals(Set.of(), poolscope.poolNames()));
    eventually(() -> assertEquals("true", app.tell("collect"), "the closed pool is collected"));
    app.exit();
    assertEquals(List.of(), app.agentLog());
  }

  @Test
  void numbersStayPossibleUnderContention() throws Exception {
    FakePoolscope fake = new FakePoolscope(machine, http -> FakePoolscope.reply(http, 200, "{}"));
    List<String> args = new Stack("BusyApp", Java.BUILD, Stack.POOL2_NOW).build();
    App app = App.withAgent(machine, Java.BUILD, "interval=100ms,url=" + fake.url, args);
    eventually(
        () -> {
          app.tell("80000");
          assertTrue(fake.pushes.size() > 20);
        });
    long borrowed = Long.parseLong(app.tell("0"));

    eventually(
        () -> {
          Json last = fake.pushes.get(fake.pushes.size() - 1).body().list("pools").get(0);
          last.expect("name", "parsers").expect("library", "commons-pool2");
          last.expect("borrowed", borrowed).expect("active", 0).expect("timeouts", 0);
        });
    for (FakePoolscope.Push push : fake.pushes) {
      Json pool = push.body().list("pools").get(0);
      assertBetween(pool.list("held").size(), pool.number("active"), 3 - pool.number("idle"));
    }
  }

  private static Json agreed(Json pool, App app) throws IOException {
    Json own = Json.parse(app.tell("stats"));
    OWN.stream().filter(own::has).forEach(field -> pool.expect(field, own.number(field)));
    if (!own.has("borrowed")) {
      pool.expect("borrowed", own.number("borrows"));
    }
    assertEquals(
        pool.number("active") + pool.number("idle"),
        pool.number("created") - pool.number("destroyed"));
    return pool.expect("timeouts", own.number("timeouts"));
  }

  private static List<String> portsAndSites(Json pool) {
    return pool.list("held").stream()
        .map(one -> one.text("port") + " " + one.text("site"))
        .toList();
  }

  private static String library(Stack stack) {
    return stack.libraries().get(0).split(":")[1].replace("-core", "").toLowerCase();
  }

  private static void assertBetween(double least, double value, double most) {
    assertTrue(least <= value && value <= most, () -> least + " <= " + value + " <= " + most);
  }
}
