package poolscope.agent.weave;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.ClassFileVersion;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.description.field.FieldDescription;
import net.bytebuddy.description.method.MethodDescription;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.dynamic.DynamicType;
import net.bytebuddy.dynamic.scaffold.MethodGraph;
import net.bytebuddy.dynamic.scaffold.TypeValidation;
import net.bytebuddy.implementation.Implementation;
import net.bytebuddy.implementation.bytecode.assign.Assigner;
import net.bytebuddy.matcher.ElementMatchers;
import net.bytebuddy.pool.TypePool;
import poolscope.agent.util.Log;

/** Adds the hooks and the slot to one class file. */
final class Rewriter {
  private static final ByteBuddy BYTE_BUDDY =
      new ByteBuddy(ClassFileVersion.JAVA_V8)
          .with(TypeValidation.DISABLED)
          .with(MethodGraph.Compiler.ForDeclaredMethods.INSTANCE)
          .with(Implementation.Context.Disabled.Factory.INSTANCE);

  private Rewriter() {}

  /** The new class file, or null if this version of the class lacks a hooked method. */
  static byte[] rewrite(HookedClass hooked, ClassLoader loader, byte[] original) {
    ClassFileLocator locator =
        new ClassFileLocator.Compound(
            ClassFileLocator.Simple.of(hooked.name, original),
            ClassFileLocator.ForClassLoader.of(loader));

    TypePool types =
        new TypePool.Default.WithLazyResolution(
            new TypePool.CacheProvider.Simple(),
            locator,
            TypePool.Default.ReaderMode.FAST,
            new JdkTypes());
    TypeDescription type = types.describe(hooked.name).resolve();

    AddedFields fields = new AddedFields(type);
    DynamicType.Builder<?> builder = BYTE_BUDDY.decorate(type, locator).visit(fields);
    for (HookedClass.Point point : hooked.points) {
      List<MethodDescription> methods = find(type, point.signatures);
      if (methods.isEmpty() && point.optional) {
        continue;
      }
      if (methods.isEmpty()) {
        Log.once("this version of " + hooked.name + " is not supported: no " + point.signatures);
        return null;
      }
      builder =
          builder.visit(
              Advice.withCustomMapping()
                  .bind(Advices.HookNumber.class, point.hook)
                  .bind(Advices.Hooks.class, variable(fields.hooks))
                  .bind(Advices.InSlot.class, variable(fields.slot))
                  .to(point.advice)
                  .on(ElementMatchers.anyOf(methods)));
    }
    return builder.make(types).getBytes();
  }

  private static Advice.OffsetMapping variable(FieldDescription field) {
    return new Advice.OffsetMapping.ForField.Resolved(
        field.getType(), false, Assigner.Typing.STATIC, field);
  }

  private static List<MethodDescription> find(TypeDescription type, List<String> signatures) {
    List<MethodDescription> found = new ArrayList<>();
    for (int i = 0; i < signatures.size() && found.isEmpty(); i++) {
      Pattern wanted = Pattern.compile(signatures.get(i));
      for (MethodDescription method : type.getDeclaredMethods()) {
        if (!method.isSynthetic() && wanted.matcher(signature(method)).matches()) {
          found.add(method);
        }
      }
    }
    return found;
  }

  /** Uses only the names of the parameter types: an optional dependency's may not be there. */
  private static String signature(MethodDescription method) {
    StringJoiner text = new StringJoiner(",", method.getInternalName() + ":", "");
    for (TypeDescription parameter : method.getParameters().asTypeList().asErasures()) {
      String name = parameter.getName();
      text.add(name.substring(name.lastIndexOf('.') + 1));
    }
    return text.toString();
  }

  /**
   * Describes the JDK's types by reflection, since their class files may be newer than Byte Buddy.
   * Only those: the platform loader would also load the app's modules, the class in hand included.
   */
  private static final class JdkTypes extends TypePool.ClassLoading {
    JdkTypes() {
      super(
          CacheProvider.NoOp.INSTANCE,
          Empty.INSTANCE,
          ClassLoader.getSystemClassLoader().getParent());
    }

    @Override
    protected Resolution doDescribe(String name) {
      return name.matches("javax?\\..*") ? super.doDescribe(name) : new Resolution.Illegal(name);
    }
  }
}
