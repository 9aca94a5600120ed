package poolscope.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static poolscope.tests.support.Machine.eventually;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import poolscope.tests.support.App;
import poolscope.tests.support.Poolscope;
import poolscope.tests.support.Redis;
import poolscope.tests.support.Stack;
import poolscope.tests.support.Stack.Java;
import poolscope.tests.support.WithMachine;

/** Clusters, Sentinel and failover between databases. */
class TopologyTest extends WithMachine {
  @Test
  void eachClusterNodeIsAPool() throws Exception {
    List<Redis> nodes = Redis.cluster(machine);
    List<Stack> stacks =
        List.of(
            new Stack("JedisClusterApp", Java.V8, "redis.clients:jedis:3.10.0"),
            new Stack("JedisClusterApp", Java.V25, Stack.JEDIS_NOW),
            new Stack("LettuceClusterApp", Java.BUILD, Stack.LETTUCE_NOW));
    for (Stack stack : stacks) {
      Poolscope poolscope = new Poolscope(machine);
      App app = App.start(machine, poolscope, stack, nodes.get(0).port);
      for (String key : List.of("a", "b", "c")) {
        app.tell(key);
      }
      eventually(() -> assertEquals(names(stack.main(), nodes), poolscope.poolNames()));
      for (Redis node : nodes) {
        poolscope.pool(stack.main() + "@" + node.address).expect("server", node.address);
      }
      app.exit();
      assertEquals(List.of(), app.agentLog());
    }

    Poolscope poolscope = new Poolscope(machine);
    Stack redisson = new Stack("RedissonApp", Java.BUILD, Stack.REDISSON_NOW);
    App.start(machine, poolscope, redisson, nodes.get(0).port, "cluster").tell("get");
    Set<String> expected = new HashSet<>(names("RedissonApp", nodes));
    expected.addAll(names("RedissonApp.pubsub", nodes));
    eventually(() -> assertEquals(expected, poolscope.poolNames()));
  }

  @Test
  void aPoolKeepsItsNameAndChangesItsServerOnAFailover() throws Exception {
    Redis first = new Redis(machine, "repl-diskless-sync-delay 0");
    Redis second = new Redis(machine, "replicaof 127.0.0.1 " + first.port);
    eventually(() -> assertTrue(first.call("INFO", "replication").contains("state=online")));
    Redis sentinel = new Redis(machine, "sentinel monitor main 127.0.0.1 " + first.port + " 1");
    Map<Stack, Poolscope> watched = new HashMap<>();
    for (Stack stack :
        List.of(
            new Stack("JedisSentinelApp", Java.V8, "redis.clients:jedis:3.0.1"),
            new Stack("OvertakenSentinelApp", Java.V8, "redis.clients:jedis:3.5.2"),
            new Stack("JedisSentinelApp", Java.BUILD, "redis.clients:jedis:5.2.0"),
            new Stack("SentinelClientApp", Java.BUILD, Stack.JEDIS_NOW))) {
      Poolscope poolscope = new Poolscope(machine);
      App.start(machine, poolscope, stack, sentinel.port).tell("cart");
      eventually(() -> poolscope.pool(stack.main()).expect("server", first.address));
      watched.put(stack, poolscope);
    }

    eventually(() -> assertEquals("OK", sentinel.call("SENTINEL", "FAILOVER", "main")));
    watched.forEach(
        (stack, poolscope) -> {
          eventually(() -> poolscope.pool(stack.main()).expect("server", second.address));
          assertEquals(Set.of(stack.main()), poolscope.poolNames());
        });
  }

  @Test
  void aDatabaseKeepsItsNameWhenItsPoolIsMadeAgain() throws Exception {
    Redis east = new Redis(machine);
    Redis west = new Redis(machine);
    Poolscope poolscope = new Poolscope(machine);
    Stack stack =
        new Stack(
            "MultiDbApp",
            Java.BUILD,
            Stack.JEDIS_NOW,
            "io.github.resilience4j:resilience4j-all:1.7.1");
    App app = App.start(machine, poolscope, stack, east.port, west.port);
    app.tell("" + east.port);
    for (Redis active : List.of(west, east, west)) {
      app.tell("" + active.port);
      eventually(() -> assertEquals(names(stack.main(), List.of(active)), poolscope.poolNames()));
    }
    assertEquals(List.of(), app.agentLog());
  }

  static Set<String> names(String name, List<Redis> nodes) {
    return nodes.stream().map(node -> name + "@" + node.address).collect(Collectors.toSet());
  }
}
