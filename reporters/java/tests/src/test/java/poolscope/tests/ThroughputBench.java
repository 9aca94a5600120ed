package poolscope.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import poolscope.tests.support.App;
import poolscope.tests.support.Stack;
import poolscope.tests.support.Stack.Java;

/** Builds the apps whose GET loops {@code bench} has measured by {@code ../bench/cost.py}. */
class ThroughputBench {
  @Test
  void measure() throws Exception {
    List<String> jedis = build("JedisLoop", Stack.JEDIS_NOW);
    measure("control", jedis, "--warm-up=3", "--control");
    measure("Jedis", jedis, "--warm-up=3");
    measure("Jedis, suspect", jedis, "--warm-up=3", "--suspect", "--pairs=6", "--seconds=5");
    measure(
        "Lettuce",
        build("LettuceLoop", Stack.LETTUCE_NOW, Stack.POOL2_NOW),
        "--warm-up=10",
        "--seconds=2");
    measure("Redisson", build("RedissonLoop", Stack.REDISSON_NOW), "--warm-up=10", "--seconds=2");
    List<String> boot =
        List.of("-jar", "boot/lettuce/target/app.jar", "--spring.data.redis.port=${REDIS_PORT}");
    measure("Spring Boot", boot, "--warm-up=10", "--seconds=2");
  }

  private static List<String> build(String main, String... libraries) {
    return new Stack(main, Java.BUILD, libraries).build();
  }

  private static void measure(String label, List<String> app, String... options) throws Exception {
    List<String> command = new ArrayList<>(List.of("python3", "../../bench/cost.py", "--pairs=16"));
    command.addAll(List.of(options));
    command.addAll(List.of(System.getProperty("options").split("\\s+")));
    command.removeIf(String::isEmpty);
    command.addAll(List.of("--agent", App.AGENT, "--", label, Java.BUILD.program()));
    command.addAll(app);
    Process cost = new ProcessBuilder(command).redirectErrorStream(true).start();
    cost.inputReader().lines().forEach(System.out::println);
    assertEquals(0, cost.waitFor());
  }
}
