package shop;

import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.MultiDbClient;
import redis.clients.jedis.MultiDbConfig;

/** A client that closes a database's pool when it leaves it. Each line is a port to switch to. */
public final class MultiDbApp {
  public static void main(String[] args) throws Exception {
    MultiDbConfig.Builder config = MultiDbConfig.builder().fastFailover(true);
    for (String port : args) {
      config.database(
          MultiDbConfig.DatabaseConfig.builder(
                  address(port), DefaultJedisClientConfig.builder().build())
              .healthCheckEnabled(false)
              .build());
    }
    MultiDbClient client = MultiDbClient.builder().multiDbConfig(config.build()).build();
    Console.serve(
        port -> {
          client.setActiveDatabase(address(port));
          return client.get("cart");
        });
  }

  private static HostAndPort address(String port) {
    return new HostAndPort("127.0.0.1", Integer.parseInt(port));
  }
}
