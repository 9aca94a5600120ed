package poolscope.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static poolscope.tests.support.Machine.eventually;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import poolscope.tests.support.App;
import poolscope.tests.support.Json;
import poolscope.tests.support.Machine;
import poolscope.tests.support.Poolscope;
import poolscope.tests.support.Redis;
import poolscope.tests.support.Stack.Java;
import poolscope.tests.support.WithMachine;

/** Stock Spring Boot apps, run from their fat jars. */
class SpringBootTest extends WithMachine {
  private static final String REDIS = "redisConnectionFactory";

  static App boot(Machine machine, Poolscope poolscope, String jar, Java java, String... settings)
      throws IOException {
    List<String> args = new ArrayList<>(List.of("-jar", "boot/" + jar + "/target/app.jar"));
    String prefix = jar.equals("java8") ? "--spring.redis." : "--spring.data.redis.";
    Stream.of(settings).forEach(setting -> args.add(prefix + setting));
    args.add(prefix + "host=127.0.0.1");
    return App.withAgent(machine, java, "url=" + poolscope.url, args);
  }

  @ParameterizedTest
  @CsvSource({"lettuce, V25", "java8, V8"})
  void lettuceKeepsItsSharedConnectionsOnPurpose(String jar, Java java) throws Exception {
    Redis redis = new Redis(machine);
    Poolscope poolscope = new Poolscope(machine);
    App app = boot(machine, poolscope, jar, java, "port=" + redis.port);

    // The reactive side goes first, as a health check would: the names must not depend on it.
    for (String command : List.of("reactive", "get", "get", "pipeline", "subscribe")) {
      app.tell(command);
    }
    List<String> names = List.of(REDIS, REDIS + ".reactive", REDIS + ".pubsub");
    for (String name : names) {
      eventually(
          () ->
              poolscope
                  .pool(name)
                  .expect("app", "checkout")
                  .expect("library", jar.equals("java8") ? "spring2-lettuce" : "spring-lettuce")
                  .expect("server", redis.address)
                  .expect("max", 8)
                  .expect("max_wait_seconds", -1)
                  .expect("active", 1)
                  .expect("pinned", 1)
                  .expect("oldest_borrow_seconds", 0));
    }
    poolscope.pool(REDIS).expect("borrowed", 2).expect("idle", 1).expect("queued", 0);

    expectBlockedAt(app.tell("block"), redis, poolscope, 2);
    assertEquals(Set.copyOf(names), poolscope.poolNames());
    assertEquals(List.of(), app.agentLog());
  }

  @Test
  void jedisAndHikariAreNamedAfterTheirBeans() throws Exception {
    Redis redis = new Redis(machine);
    Poolscope poolscope = new Poolscope(machine);
    App app = boot(machine, poolscope, "jedis", Java.BUILD, "port=" + redis.port);

    for (String command : List.of("get", "get", "query")) {
      app.tell(command);
    }
    String keptAt = app.tell("keep-jdbc");
    eventually(
        () -> {
          poolscope
              .pool(REDIS)
              .expect("app", "checkout")
              .expect("library", "spring-jedis")
              .expect("server", redis.address)
              .expect("max", 8)
              .expect("active", 0)
              .expect("idle", 1)
              .expect("borrowed", 2);
          poolscope
              .pool("dataSource")
              .expect("library", "hikaricp")
              .expect("server", null)
              .expect("max", 10)
              .expect("max_wait_seconds", 30)
              .expect("active", 1)
              .expect("idle", 9)
              .expect("created", 10)
              .list("held")
              .get(0)
              .expect("site", "Checkout.obey(" + keptAt + ")");
        });
    expectBlockedAt(app.tell("block"), redis, poolscope, 1);
    assertEquals(List.of(), app.agentLog());
  }

  @Test
  void unpooledLettuceIsOneSharedConnection() throws Exception {
    Redis redis = new Redis(machine);
    Poolscope poolscope = new Poolscope(machine);
    String[] settings = {"port=" + redis.port, "lettuce.pool.enabled=false"};
    boot(machine, poolscope, "lettuce", Java.BUILD, settings).tell("get");

    eventually(
        () ->
            poolscope
                .pool(REDIS)
                .expect("library", "spring-lettuce")
                .expect("server", redis.address)
                .expect("max", 1)
                .expect("pinned", 1)
                .expect("queued", 0));
  }

  @Test
  void aPoolOfClusterConnectionsHasNoOneServer() throws Exception {
    List<Redis> nodes = Redis.cluster(machine);
    Poolscope poolscope = new Poolscope(machine);
    App app =
        boot(machine, poolscope, "lettuce", Java.BUILD, "cluster.nodes=" + nodes.get(0).address);
    app.tell("get");
    app.tell("nodes");

    Set<String> names = new HashSet<>(TopologyTest.names(REDIS, nodes));
    names.add(REDIS);
    eventually(() -> assertEquals(names, poolscope.poolNames()));
    poolscope.pool(REDIS).expect("server", null).expect("active", 1).expect("pinned", 1);
    assertEquals(List.of(), app.agentLog());
  }

  private static void expectBlockedAt(String line, Redis redis, Poolscope poolscope, int active) {
    eventually(
        () -> {
          List<Json> held = poolscope.pool(REDIS).expect("active", active).list("held");
          assertEquals(1, held.size());
          assertEquals(redis.clientPorts("cmd=blpop"), Set.of((int) held.get(0).number("port")));
          assertTrue(held.get(0).text("site").endsWith("(" + line + ")"), held::toString);
        });
  }
}
