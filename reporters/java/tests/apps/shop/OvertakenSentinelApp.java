package shop;

import java.util.AbstractSet;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPoolConfig;
import redis.clients.jedis.JedisSentinelPool;

/**
 * Up to Jedis 3.5, the constructor and Sentinel's listener thread race to make the pool. Here the
 * listener always wins. Gets the key on each line.
 */
public final class OvertakenSentinelApp {
  private static final CompletableFuture<Void> POOL_BEGUN = new CompletableFuture<>();

  public static void main(String[] args) throws Exception {
    JedisPoolConfig config =
        new JedisPoolConfig() {
          @Override
          public int getMaxTotal() {
            POOL_BEGUN.complete(null);
            return super.getMaxTotal();
          }
        };
    JedisSentinelPool pool = new JedisSentinelPool("main", new Sentinels(args[0]), config);
    Console.serve(
        key -> {
          try (Jedis jedis = pool.getResource()) {
            return jedis.get(key);
          }
        });
  }

  /** Only the loop that starts the listeners reads to the end, where it is held up. */
  private static final class Sentinels extends AbstractSet<String> {
    private final String port;

    Sentinels(String port) {
      this.port = port;
    }

    @Override
    public int size() {
      return 1;
    }

    @Override
    public Iterator<String> iterator() {
      return new Iterator<String>() {
        private boolean given;

        @Override
        public boolean hasNext() {
          if (given) {
            POOL_BEGUN.join();
          }
          return !given;
        }

        @Override
        public String next() {
          given = true;
          return "127.0.0.1:" + port;
        }
      };
    }
  }
}
