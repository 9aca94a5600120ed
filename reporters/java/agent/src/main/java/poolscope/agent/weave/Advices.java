package poolscope.agent.weave;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.implementation.bytecode.assign.Assigner;

/**
 * The code that is copied into a library's methods. It runs as part of that class, so it can name
 * only JDK types, and its two copies of the lookup cannot share a method.
 */
final class Advices {
  private Advices() {}

  /** Marks the parameter that becomes the hook's number. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface HookNumber {}

  /** Marks the parameter that stands for the field {@link AddedFields#hooks}. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface Hooks {}

  /** Marks the parameter that becomes the content of the object's slot. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface InSlot {}

  /** Calls a {@link Lender}. */
  static final class Borrow {
    private Borrow() {}

    @Advice.OnMethodEnter
    static long enter() {
      return System.nanoTime();
    }

    @SuppressWarnings("unchecked")
    @Advice.OnMethodExit(onThrowable = Throwable.class, suppress = Throwable.class)
    static void exit(
        @InSlot Object lender,
        @Advice.Enter long since,
        @Advice.Return Object connection,
        @Advice.Thrown Throwable thrown) {
      ((ObjLongConsumer<Object>) lender).accept(thrown == null ? connection : thrown, since);
    }
  }

  /** Calls a {@link Lender}. */
  static final class Return {
    private Return() {}

    @SuppressWarnings("unchecked")
    @Advice.OnMethodEnter(suppress = Throwable.class)
    static void enter(@InSlot Object lender, @Advice.Argument(0) Object connection) {
      ((Consumer<Object>) lender).accept(connection);
    }
  }

  static final class Method {
    private Method() {}

    @SuppressWarnings("unchecked")
    @Advice.OnMethodEnter(suppress = Throwable.class)
    static BiConsumer<Object, Throwable> enter(
        @HookNumber int number,
        @Advice.This Object self,
        @Advice.AllArguments Object[] args,
        @Hooks List<?> hooks)
        throws ReflectiveOperationException {
      if (hooks == null) {
        Class<?> dispatch = ClassLoader.getSystemClassLoader().loadClass(Dispatch.CLASS_NAME);
        hooks = (List<?>) dispatch.getMethod("hooks").invoke(null);
      }
      return ((BiFunction<Object, Object[], BiConsumer<Object, Throwable>>) hooks.get(number))
          .apply(self, args);
    }

    @Advice.OnMethodExit(onThrowable = Throwable.class, suppress = Throwable.class)
    static void exit(
        @Advice.Enter BiConsumer<Object, Throwable> exit,
        @Advice.Return(typing = Assigner.Typing.DYNAMIC) Object result,
        @Advice.Thrown Throwable thrown) {
      if (exit != null) {
        exit.accept(result, thrown);
      }
    }
  }

  static final class Constructor {
    private Constructor() {}

    @SuppressWarnings("unchecked")
    @Advice.OnMethodExit(suppress = Throwable.class)
    static void exit(
        @HookNumber int number,
        @Advice.This Object self,
        @Advice.AllArguments Object[] args,
        @Hooks List<?> hooks)
        throws ReflectiveOperationException {
      if (hooks == null) {
        Class<?> dispatch = ClassLoader.getSystemClassLoader().loadClass(Dispatch.CLASS_NAME);
        hooks = (List<?>) dispatch.getMethod("hooks").invoke(null);
      }
      ((BiFunction<Object, Object[], ?>) hooks.get(number)).apply(self, args);
    }
  }
}
