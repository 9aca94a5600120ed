package poolscope.agent.weave;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * A library's class, and the hooks on its methods. Each of its objects also gets a {@link Slot}.
 *
 * <p>A signature is a regular expression for {@code name:Type,Type}, with simple type names. Of
 * several, the first that the class declares is used, which covers a library's versions. If a hook
 * finds none, the class is left alone: a borrow without its return would look like a leak.
 */
public final class HookedClass {
  final String name;
  final List<Point> points = new ArrayList<>();
  private boolean optional;

  public HookedClass(String name) {
    this.name = name;
  }

  /** Says that only some versions of the class have the methods hooked from here on. */
  public HookedClass optional() {
    optional = true;
    return this;
  }

  /** Tells the {@link Lender} in the object's slot when the method gives a connection or throws. */
  public HookedClass borrows(String... signatures) {
    return point(Advices.Borrow.class, Point.NO_HOOK, signatures);
  }

  /** Tells the {@link Lender} in the object's slot when the method is given a connection back. */
  public HookedClass returns(String signature) {
    return point(Advices.Return.class, Point.NO_HOOK, signature);
  }

  /** Runs the action at the end of each constructor with such parameters. */
  public HookedClass constructed(String parameters, BiConsumer<Object, Object[]> action) {
    return hook(Advices.Constructor.class, entering(action), "<init>:" + parameters);
  }

  /** Runs the action, with the object and the arguments, when the method is entered. */
  public HookedClass before(String signature, BiConsumer<Object, Object[]> action) {
    return around(entering(action), signature);
  }

  /** Runs the action, with the object and the result, when the method returns. */
  public HookedClass after(String signature, BiConsumer<Object, Object> action) {
    return around(
        (self, args) ->
            (result, thrown) -> {
              if (thrown == null) {
                action.accept(self, result);
              }
            },
        signature);
  }

  /** Hooks both ends of a method. */
  public HookedClass around(Hook hook, String... signatures) {
    return hook(Advices.Method.class, hook, signatures);
  }

  private static Hook entering(BiConsumer<Object, Object[]> action) {
    return (self, args) -> {
      action.accept(self, args);
      return null;
    };
  }

  private HookedClass hook(Class<?> advice, Hook hook, String... signatures) {
    return point(advice, Dispatch.add(name, hook), signatures);
  }

  private HookedClass point(Class<?> advice, int hook, String... signatures) {
    points.add(new Point(advice, hook, Arrays.asList(signatures), optional));
    return this;
  }

  /** One of the {@link Advices}, the number in {@link Dispatch} of its hook, and where it goes. */
  static final class Point {
    static final int NO_HOOK = -1;

    final Class<?> advice;
    final int hook;
    final List<String> signatures;
    final boolean optional;

    Point(Class<?> advice, int hook, List<String> signatures, boolean optional) {
      this.advice = advice;
      this.hook = hook;
      this.signatures = signatures;
      this.optional = optional;
    }
  }
}
