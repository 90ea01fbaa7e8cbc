package dev.flinkpravega.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.LocalPravega;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the {@code demo} script runs: Flink's own SQL client, in a {@link Playground}. */
final class Demo {
  private static final String USAGE =
      "Usage: demo                 runs pipeline.sql\n"
          + "       demo SCRIPT.sql      runs that script\n"
          + "       demo --interactive   opens the SQL prompt in the Pravega catalog\n"
          + "       demo --crash         kills the task manager of a demo that is at its prompt\n"
          + "With --cluster, Pravega is six processes that keep their data in files.";
  private static final Pattern COLOUR = Pattern.compile("\\e\\[[\\d;]*m");

  /** The client echoes fragments of its input, and starts its answer on the same line. */
  private static final Pattern ECHO =
      Pattern.compile("^(Flink SQL)?> .*?(?=\\[(INFO|ERROR)]|\\+-[-+]*$|Empty set|$)");

  private static final Pattern CHATTER =
      Pattern.compile(
          "|done\\.|Shutting down.*|Command history.*|Job ID.*|.*org.jline.*|.*dumb terminal.*"
              + "|\\[INFO] (Execut|Submitting|Complete|SQL update).*");

  private Demo() {}

  public static void main(String[] words) throws Exception {
    String[] args =
        Stream.of(words).filter(word -> !word.equals("--cluster")).toArray(String[]::new);
    LocalPravega.Builder server =
        args.length < words.length ? LocalPravega.builder().cluster() : LocalPravega.builder();
    Path examples = Path.of(System.getProperty("examples.directory"));
    String argument = args.length == 0 ? examples.resolve("pipeline.sql").toString() : args[0];
    boolean interactive = argument.equals("--interactive");
    if (argument.equals("--help")) {
      System.out.println(USAGE);
      return;
    }
    Path crashRequest = examples.resolve("target/crash-request");
    if (argument.equals("--crash")) {
      boolean crashed = Crashes.request(crashRequest);
      System.out.println(
          crashed
              ? "Killed the task manager. The demo is starting another."
              : "No demo is at its prompt. Start one with: sql-examples/demo --interactive");
      System.exit(crashed ? 0 : 1);
    }
    if (args.length > 1 || !(interactive || Files.isRegularFile(Path.of(argument)))) {
      System.err.println("No such script: " + String.join(" ", args) + "\n" + USAGE);
      System.exit(2);
    }

    boolean succeeded;
    try (Playground playground =
        new Playground(Path.of(System.getProperty("connector.jar")), server)) {
      System.out.printf(
          "Pravega is at %s, and Flink's web UI at http://127.0.0.1:%d%n%n",
          playground.pravega().controllerUri(), playground.flink().rest().port());
      if (interactive) {
        Crashes crashes = new Crashes(playground.flink(), crashRequest);
        try (crashes) {
          succeeded = prompt(playground);
        }
      } else {
        System.out.println(Files.readString(Path.of(argument)));
        System.out.println("Running " + argument + " ...");
        succeeded = run(playground, Path.of(argument));
      }
    }
    System.exit(succeeded ? 0 : 1);
  }

  /** Prints results and errors. The client's exit status does not tell of a failed statement. */
  private static boolean run(Playground playground, Path script)
      throws IOException, InterruptedException {
    // A copy, because the client takes the path for a URI and so refuses one with a space.
    Path copy = Files.copy(script, playground.flink().home().resolve("script.sql"));
    ProcessBuilder command = playground.flink().sqlClient("-f", copy.toString());
    Process client = command.redirectErrorStream(true).start();
    ChildProcess.guard(client);
    boolean failed = false;
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        String text = ECHO.matcher(COLOUR.matcher(line).replaceAll("")).replaceFirst("");
        failed |= text.contains("[ERROR]");
        if (!CHATTER.matcher(text).matches()) {
          System.out.println(text);
        }
      }
    }
    return client.waitFor() == 0 && !failed;
  }

  private static boolean prompt(Playground playground)
      throws IOException, InterruptedException, ReflectiveOperationException {
    System.out.println("Making the example tables ...");
    if (!run(playground, unpack(playground, "tables.sql"))) {
      return false;
    }
    System.out.println(
        "\nTry SHOW TABLES; or follow docs/guides/tutorial.md."
            + "\nCtrl-C ends a query, and QUIT; ends the demo.\n");
    String init = unpack(playground, "prompt.sql").toString();
    Process client = playground.flink().sqlClient("-i", init).inheritIO().start();
    ChildProcess.guard(client);
    leaveInterruptsToTheClient();
    return client.waitFor() == 0;
  }

  private static Path unpack(Playground playground, String script) throws IOException {
    Path file = playground.flink().home().resolve(script);
    try (InputStream in = Objects.requireNonNull(Demo.class.getResourceAsStream(script))) {
      Files.copy(in, file);
    }
    return file;
  }

  /** By reflection, because javac hides the JDK's only signal API under --release. */
  private static void leaveInterruptsToTheClient() throws ReflectiveOperationException {
    Class<?> signal = Class.forName("sun.misc.Signal");
    Class<?> handler = Class.forName("sun.misc.SignalHandler");
    Object interrupt = signal.getConstructor(String.class).newInstance("INT");
    Object ignore = handler.getField("SIG_IGN").get(null);
    signal.getMethod("handle", signal, handler).invoke(null, interrupt, ignore);
  }
}
