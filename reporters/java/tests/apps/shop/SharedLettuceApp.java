package shop;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.concurrent.atomic.AtomicInteger;

/** Lettuce with no pool. Each line is a number of commands to send without waiting. */
public final class SharedLettuceApp {
  public static void main(String[] args) throws Exception {
    RedisClient client = RedisClient.create(Lettuces.uri(args[0]));
    client.setOptions(
        ClientOptions.builder()
            .requestQueueSize(Integer.parseInt(args[1]))
            .timeoutOptions(TimeoutOptions.create())
            .build());
    StatefulRedisConnection<String, String> connection = client.connect();
    AtomicInteger unfinished = new AtomicInteger();
    Console.serve(
        command -> {
          if (command.equals("close")) {
            connection.close();
            return "";
          }
          if (command.equals("unfinished")) {
            return unfinished.get();
          }
          for (int i = 0; i < Integer.parseInt(command); i++) {
            unfinished.incrementAndGet();
            connection.async().get("cart").whenComplete((value, e) -> unfinished.decrementAndGet());
          }
          return "";
        });
  }
}
