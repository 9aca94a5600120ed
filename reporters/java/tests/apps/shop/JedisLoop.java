package shop;

import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;

/** A {@link GetLoop} that borrows from a Jedis pool. */
public final class JedisLoop {
  public static void main(String[] args) throws Exception {
    JedisPool pool = new JedisPool("127.0.0.1", GetLoop.PORT);
    GetLoop.serve(
        () -> {
          try (Jedis jedis = pool.getResource()) {
            return jedis.get("cart");
          }
        });
  }
}
