package poolscope.agent.library;

import java.lang.reflect.Method;
import java.util.List;
import poolscope.agent.pool.Origin;
import poolscope.agent.pool.Sources;
import poolscope.agent.weave.Hook;
import poolscope.agent.weave.HookedClass;
import poolscope.agent.weave.Reflect;
import poolscope.agent.weave.Slot;

/** What Spring knows: the app's name, the beans that own pools, and the connections it keeps. */
public final class Spring {
  private static final String REDIS = "org.springframework.data.redis.connection.";
  private static final String START = "(start|afterPropertiesSet):";

  private static volatile String applicationName;

  private Spring() {}

  /** {@code spring.application.name}, or null. */
  public static String applicationName() {
    return applicationName;
  }

  static void hook(List<HookedClass> classes) {
    classes.add(
        new HookedClass("org.springframework.boot.SpringApplication")
            .after("prepareEnvironment:.*", (application, environment) -> learnName(environment)));
    classes.add(
        new HookedClass(
                "org.springframework.beans.factory.support.AbstractAutowireCapableBeanFactory")
            .around((beans, args) -> enterBean((String) args[0]), "doCreateBean:String,.*"));

    classes.add(connectionFactory("jedis.JedisConnectionFactory"));
    classes.add(
        connectionFactory("lettuce.LettuceConnectionFactory")
            .around(
                Spring::createProvider, "createConnectionProvider:AbstractRedisClient,RedisCodec"));
    classes.add(
        new HookedClass(REDIS + "lettuce.LettucePoolingConnectionProvider")
            .constructed(".*", (provider, args) -> Slot.fill(provider, Origin::current))
            .around(Spring::getConnection, "getConnection(Async)?:Class"));

    classes.add(
        new HookedClass(REDIS + "lettuce.LettuceConnectionFactory$SharedConnection")
            .after("getNativeConnection:", (shared, connection) -> Sources.pin(connection)));
    classes.add(
        new HookedClass(
                REDIS + "lettuce.LettuceClusterConnection$LettuceClusterNodeResourceProvider")
            .after(
                "getResourceForSpecificNode:.*",
                (provider, node) -> Sources.pin(Reflect.get(provider, "connection"))));
  }

  private static void learnName(Object environment) {
    if (applicationName != null) {
      return;
    }
    try {
      Method getProperty = environment.getClass().getMethod("getProperty", String.class);
      applicationName = (String) getProperty.invoke(environment, "spring.application.name");
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Generated names, such as {@code (inner bean)#5f2b}, differ from run to run. */
  private static Hook.Exit enterBean(String name) {
    return name.contains("#") ? null : Origin.of(name.substring(name.lastIndexOf('.') + 1)).enter();
  }

  private static HookedClass connectionFactory(String name) {
    return new HookedClass(REDIS + name)
        .constructed(".*", (factory, args) -> originOf(factory))
        .around((factory, args) -> originOf(factory).enter(), START);
  }

  private static Origin originOf(Object factory) {
    return Slot.fill(factory, () -> Origin.current().spring(versionOf(factory.getClass())));
  }

  /** That of Spring's own class, which the app may have extended. */
  private static String versionOf(Class<?> factory) {
    return factory.getName().startsWith(REDIS)
        ? factory.getPackage().getImplementationVersion()
        : versionOf(factory.getSuperclass());
  }

  /** A factory has two providers: one for byte arrays, and the reactive one for buffers. */
  private static Hook.Exit createProvider(Object factory, Object[] args) {
    boolean reactive = !Reflect.isA(args[1], "io.lettuce.core.codec.ByteArrayCodec");
    return (reactive ? originOf(factory).withRole(".reactive") : originOf(factory)).enter();
  }

  /** A provider makes a pool for each type of connection, when the first is asked for. */
  private static Hook.Exit getConnection(Object provider, Object[] args) {
    Origin origin = Slot.get(provider);
    String type = ((Class<?>) args[0]).getName();
    if (type.endsWith("PubSubConnection")) {
      origin = origin.subscriber();
    } else if (type.endsWith("SentinelConnection")) {
      origin = origin.withRole(".sentinel");
    }
    return origin.enter();
  }
}
