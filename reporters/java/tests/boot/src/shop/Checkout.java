package shop;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.connection.ReactiveRedisConnection;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;

/** A stock Spring Boot app that does what its standard input says. */
@SpringBootApplication
public class Checkout {
  private static final byte[] CHANNEL = "news".getBytes(StandardCharsets.UTF_8);
  private static final List<AutoCloseable> KEPT = new ArrayList<>();

  public static void main(String[] args) throws Exception {
    try (ConfigurableApplicationContext context = SpringApplication.run(Checkout.class, args)) {
      BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        System.out.println("= " + obey(line, context));
      }
    }
  }

  private static Object obey(String command, ConfigurableApplicationContext context)
      throws Exception {
    StringRedisTemplate redis = context.getBean(StringRedisTemplate.class);
    switch (command) {
      case "get":
        return redis.opsForValue().get("cart");
      case "pipeline":
        return redis.executePipelined((RedisCallback<Object>) c -> c.stringCommands().get(CHANNEL));
      case "nodes":
        return redis.keys("*");
      case "block":
        new Thread(() -> redis.opsForList().leftPop("jobs", Duration.ofSeconds(50))).start();
        return "Checkout.java:" + (line() - 1);
      case "subscribe":
        RedisConnection subscriber = context.getBean(RedisConnectionFactory.class).getConnection();
        subscriber.subscribe((message, pattern) -> {}, CHANNEL);
        return KEPT.add(subscriber);
      case "reactive":
        return reactivePing(context);
      case "query":
        return context.getBean(JdbcTemplate.class).queryForObject("select 1", Integer.class);
      case "keep-jdbc":
        KEPT.add(context.getBean(DataSource.class).getConnection());
        return "Checkout.java:" + (line() - 1);
      default:
        return secondsFor(Integer.parseInt(command), redis);
    }
  }

  /** For the benchmark. */
  private static double secondsFor(int gets, StringRedisTemplate redis) {
    long start = System.nanoTime();
    for (int i = 0; i < gets; i++) {
      redis.opsForValue().get("cart");
    }
    return (System.nanoTime() - start) / 1e9;
  }

  /** By reflection, since the app with Jedis is built without Reactor. */
  private static Object reactivePing(ConfigurableApplicationContext context) throws Exception {
    Object connection =
        context.getBean(ReactiveRedisConnectionFactory.class).getReactiveConnection();
    Method ping = ReactiveRedisConnection.class.getMethod("ping");
    return ping.getReturnType().getMethod("block").invoke(ping.invoke(connection));
  }

  private static int line() {
    return new Throwable().getStackTrace()[1].getLineNumber();
  }
}
