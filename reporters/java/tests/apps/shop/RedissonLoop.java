package shop;

import org.redisson.Redisson;
import org.redisson.api.RBucket;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/** A {@link GetLoop} on Redisson with its default pool. */
public final class RedissonLoop {
  public static void main(String[] args) throws Exception {
    Config config = new Config().setCodec(StringCodec.INSTANCE);
    config.useSingleServer().setAddress("redis://127.0.0.1:" + GetLoop.PORT);
    RBucket<Object> cart = Redisson.create(config).getBucket("cart");
    GetLoop.serve(cart::get);
  }
}
