package poolscope.tests.support;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.jboss.shrinkwrap.resolver.api.maven.Maven;

/** One of the apps in {@code apps/shop}, the libraries to build it with, and the Java to run it. */
public record Stack(String main, Java java, List<String> libraries) {
  public static final String JEDIS_NOW = "redis.clients:jedis:8.0.2";
  public static final String LETTUCE_NOW = "io.lettuce:lettuce-core:7.9.0.RELEASE";
  public static final String POOL2_NOW = "org.apache.commons:commons-pool2:2.13.1";
  public static final String REDISSON_NOW = "org.redisson:redisson:4.8.0";
  public static final String HIKARI_NOW = "com.zaxxer:HikariCP:7.1.0";
  public static final String H2 = "com.h2database:h2:2.2.224";

  public Stack(String main, Java java, String... libraries) {
    this(main, java, List.of(libraries));
  }

  /** The libraries' jars, with all that they need. */
  public List<String> jars() {
    // The resolver is not made for several threads on one local repository.
    synchronized (Stack.class) {
      return Stream.of(Maven.resolver().resolve(libraries).withTransitivity().asFile())
          .map(File::getPath)
          .toList();
    }
  }

  /** Compiles the app, and returns the arguments that make {@code java} run it. */
  public List<String> build(Object... args) {
    String jars = String.join(File.pathSeparator, jars());
    Path classes = Machine.newFolder();
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    String[] javac = {
      "--release",
      "8",
      "-proc:none",
      "-cp",
      jars,
      "-sourcepath",
      "apps",
      "-d",
      classes.toString(),
      "apps/shop/" + main + ".java"
    };
    int status = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, javac);
    assertEquals(0, status, errors::toString);
    List<String> command = new ArrayList<>();
    command.addAll(List.of("-cp", classes + File.pathSeparator + jars, "shop." + main));
    Stream.of(args).map(String::valueOf).forEach(command::add);
    return command;
  }

  /** The oldest and the newest Java that the agent is tested on, and the one that builds it. */
  public enum Java {
    V8,
    BUILD,
    V25;

    public String program() {
      String home =
          switch (this) {
            case V8 -> Machine.required("JAVA_8_HOME");
            case V25 -> Machine.required("JAVA_25_HOME");
            default -> System.getProperty("java.home");
          };
      return Path.of(home, "bin", "java").toString();
    }
  }
}
