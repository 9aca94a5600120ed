package shop;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.support.ConnectionPoolSupport;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** A {@link GetLoop} that borrows from Lettuce's blocking pool. */
public final class LettuceLoop {
  public static void main(String[] args) throws Exception {
    RedisClient client = RedisClient.create("redis://127.0.0.1:" + GetLoop.PORT);
    GenericObjectPool<StatefulRedisConnection<String, String>> pool =
        ConnectionPoolSupport.createGenericObjectPool(
            client::connect, new GenericObjectPoolConfig<>());
    GetLoop.serve(
        () -> {
          try (StatefulRedisConnection<String, String> connection = pool.borrowObject()) {
            return connection.sync().get("cart");
          }
        });
  }
}
