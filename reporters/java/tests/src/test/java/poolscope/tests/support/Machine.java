package poolscope.tests.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** The processes and servers of one test, which end with it. */
public final class Machine implements AutoCloseable {
  private static final Set<Integer> PORTS_GIVEN = ConcurrentHashMap.newKeySet();

  private final Deque<Runnable> cleanups = new ArrayDeque<>();

  /** Retries the assertions until they hold, for long enough on a loaded machine. */
  public static void eventually(ThrowingRunnable assertions) {
    Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(200))
        .atMost(Duration.ofSeconds(150))
        .untilAsserted(assertions);
  }

  /** A free port below the ephemeral range, where no outgoing connection can take it first. */
  public static int freePort() {
    while (true) {
      int port = ThreadLocalRandom.current().nextInt(20_000, 32_000);
      if (PORTS_GIVEN.add(port) && isFree(port)) {
        return port;
      }
    }
  }

  static String required(String variable) {
    String value = System.getenv(variable);
    if (value == null) {
      throw new IllegalStateException(variable + " is not set; reporters/java/check sets it");
    }
    return value;
  }

  static Path newFolder() {
    try {
      return Files.createTempDirectory(Files.createDirectories(Path.of("target/run")), "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a program to its end, and returns its output. */
  static String run(List<String> command) throws IOException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    return new String(process.getInputStream().readAllBytes()).trim();
  }

  /** Does not listen: a child that another thread is starting would hold the socket, and answer. */
  private static boolean isFree(int port) {
    try (Socket socket = new Socket()) {
      socket.setReuseAddress(true);
      socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }

  /** Starts a program, hiding the one variable of the tests that looks like a setting. */
  Process start(ProcessBuilder builder) throws IOException {
    builder.environment().remove("POOLSCOPE_BIN");
    Process process = builder.start();
    atClose(() -> process.destroyForcibly().onExit().join());
    return process;
  }

  /** Starts a server whose output goes to a file under {@code target/run}. */
  Process startServer(Path folder, List<String> command) throws IOException {
    return start(
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile()));
  }

  void atClose(Runnable cleanup) {
    cleanups.push(cleanup);
  }

  @Override
  public void close() {
    cleanups.forEach(Runnable::run);
  }
}
