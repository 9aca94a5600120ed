package poolscope.agent.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import poolscope.agent.util.Text;
import poolscope.agent.weave.Hook;

/**
 * Who made a pool and what for, which gives it a name that is the same in every copy of the app.
 *
 * <p>Many pools are made late and on another thread, by a client or factory that the app made. Such
 * an owner keeps its origin, and makes it the thread's {@link #current} one while it builds pools.
 */
public final class Origin {
  private static final String SUBSCRIBER = ".pubsub";
  private static final int MAX_SERVER_BYTES = 160;
  private static final ThreadLocal<Origin> SCOPE = new ThreadLocal<>();

  private final String owner;
  private final String role;

  /** What {@link #library} begins with; empty outside Spring. */
  private final String spring;

  private final boolean node;

  private Origin(String owner, String role, String spring, boolean node) {
    this.owner = owner;
    this.role = role;
    this.spring = spring;
    this.node = node;
  }

  /** An origin with just a name, or none if that is null. */
  public static Origin of(String owner) {
    return new Origin(owner, "", "", false);
  }

  /** The origin that this thread has entered, or else the app's class that is calling. */
  public static Origin current() {
    Origin scope = SCOPE.get();
    return scope == null ? of(AppFrames.className(new Throwable())) : scope;
  }

  /** Makes this the thread's origin until the hooked method ends. */
  public Hook.Exit enter() {
    Origin outer = SCOPE.get();
    SCOPE.set(this);
    return (result, thrown) -> SCOPE.set(outer);
  }

  /** With the name that the app gave the pool, if it gave one. */
  public Origin named(String given) {
    return given == null || given.trim().isEmpty() ? this : new Origin(given, role, spring, node);
  }

  /** For one of an owner's several pools; the role starts with a dot. */
  public Origin withRole(String added) {
    return new Origin(owner, role + added, spring, node);
  }

  /** For a pool that serves only subscriptions, whose connections are all kept on purpose. */
  public Origin subscriber() {
    return withRole(SUBSCRIBER);
  }

  /** For a pool that is set up through Spring Data Redis of this version, which may be null. */
  public Origin spring(String version) {
    // Version 3 renamed spring.redis.* to spring.data.redis.*.
    boolean oldNames = version != null && version.startsWith("2.");
    return new Origin(owner, role, oldNames ? "spring2-" : "spring-", node);
  }

  /** For a pool to one of several servers. */
  public Origin node() {
    return new Origin(owner, role, spring, true);
  }

  public boolean isSubscriber() {
    return role.contains(SUBSCRIBER);
  }

  public boolean isSpring() {
    return !spring.isEmpty();
  }

  /** The {@code library} to report, which tells poolscope what the settings are called. */
  public String library(String client) {
    return spring + client;
  }

  /** {@code owner#2.role@server}; the number only from the second pool of that name. */
  String name(PoolReport report, int ordinal) {
    String rest = (ordinal > 1 ? "#" + ordinal : "") + role;
    if (node && report.server != null) {
      rest += "@" + Text.clip(report.server, MAX_SERVER_BYTES);
    }
    int room = Text.MAX_NAME_BYTES - rest.getBytes(UTF_8).length;
    return Text.clip(owner == null ? report.library : owner, room) + rest;
  }
}
