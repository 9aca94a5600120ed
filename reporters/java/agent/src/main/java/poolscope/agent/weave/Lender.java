package poolscope.agent.weave;

import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import poolscope.agent.util.Log;

/**
 * The content of a pool's {@link Slot}, told of each borrow and return. These run with every
 * command of the app, so they are called straight from the pool's methods: a {@link Hook} costs a
 * lookup and several objects. The pool's class may see only JDK types, hence the two interfaces.
 */
public abstract class Lender implements ObjLongConsumer<Object>, Consumer<Object> {
  /** A borrow that began at {@code since}, by {@link System#nanoTime}, has given a connection. */
  protected abstract void lent(Object connection, long since);

  /** Such a borrow has thrown. */
  protected abstract void failed(Throwable thrown, long since);

  /** The connection is being returned. */
  protected abstract void returned(Object connection);

  @Override
  public final void accept(Object connectionOrThrown, long since) {
    try {
      if (connectionOrThrown instanceof Throwable) {
        failed((Throwable) connectionOrThrown, since);
      } else {
        lent(connectionOrThrown, since);
      }
    } catch (RuntimeException | LinkageError e) {
      Log.fault("follow a borrow", e);
    }
  }

  @Override
  public final void accept(Object connection) {
    try {
      returned(connection);
    } catch (RuntimeException | LinkageError e) {
      Log.fault("follow a return", e);
    }
  }
}
