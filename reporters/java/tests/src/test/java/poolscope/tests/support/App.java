package poolscope.tests.support;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A JVM that runs one of the test apps. */
public final class App {
  public static final String AGENT = "../agent/target/poolscope-agent.jar";

  private static final List<String> CHEAP_JVM =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m");

  private final Process process;
  private final Path errors = Machine.newFolder().resolve("stderr");
  private final BufferedReader answers;
  private final PrintStream commands;

  /** Runs {@code java} with just these arguments. */
  public App(Machine machine, Stack.Java java, Map<String, String> environment, List<String> args)
      throws IOException {
    List<String> command = new ArrayList<>(List.of(java.program()));
    command.addAll(args);
    ProcessBuilder builder = new ProcessBuilder(command).redirectError(errors.toFile());
    builder.environment().putAll(environment);
    process = machine.start(builder);
    answers = process.inputReader();
    commands = new PrintStream(process.getOutputStream(), true);
  }

  /** The one flag. */
  public static String agent(String options) {
    return "-javaagent:" + AGENT + "=" + options;
  }

  /** Runs under the agent, which pushes every second. */
  public static App withAgent(Machine machine, Stack.Java java, String options, List<String> args)
      throws IOException {
    List<String> all = new ArrayList<>(CHEAP_JVM);
    all.add(agent(options));
    all.addAll(args);
    return new App(machine, java, Map.of("POOLSCOPE_INTERVAL", "1s"), all);
  }

  /** Builds the app and runs it under the agent. */
  public static App start(Machine machine, Poolscope poolscope, Stack stack, Object... args)
      throws IOException {
    return withAgent(machine, stack.java(), "url=" + poolscope.url, stack.build(args));
  }

  public long pid() {
    return process.pid();
  }

  /** Sends a command and returns the answer. */
  public String tell(String command) throws IOException {
    commands.println(command);
    StringBuilder other = new StringBuilder();
    for (String line = answers.readLine(); line != null; line = answers.readLine()) {
      if (line.startsWith("= ")) {
        return line.substring(2);
      }
      other.append(line).append('\n');
    }
    return fail("the app died on '" + command + "':\n" + other + Files.readString(errors));
  }

  /** Has the app exit, which it must do cleanly. */
  public void exit() throws IOException, InterruptedException {
    commands.close();
    assertTrue(process.waitFor(60, TimeUnit.SECONDS), "the app did not exit");
    assertEquals(0, process.exitValue(), Files.readString(errors));
  }

  /** What the agent has logged, and any warning of the JVM's that names it. */
  public List<String> agentLog() throws IOException {
    return Files.readAllLines(errors).stream()
        .filter(line -> line.startsWith("poolscope:") || line.matches("WARNING.*poolscope.*"))
        .toList();
  }
}
