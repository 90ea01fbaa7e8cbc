package dev.flinkpravega.local;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Makes the command lines of a server's processes. */
final class ServerCommands {
  private static final String SERVER_CLASS = "dev.flinkpravega.local.server.PravegaServer";
  private static final String SERVER_JARS = "/dev/flinkpravega/local/server/classpath.txt";

  private final Path directory;
  private final Endpoints endpoints;
  private final List<String> options = new ArrayList<>();

  /** {@code jvmOptions} go to every process, and override what is set here. */
  ServerCommands(
      Path directory, Endpoints endpoints, @Nullable Security security, List<String> jvmOptions)
      throws IOException {
    this.directory = directory;
    this.endpoints = endpoints;
    // To clients, "localhost" is where the proxy listens. The server reads this file instead and
    // reaches its stores directly, so faults spare its internal traffic.
    String storeAddress = endpoints.storeAddress.getHostAddress();
    Path hosts = directory.resolve("hosts");
    String machine = InetAddress.getLoopbackAddress().getHostAddress() + " " + machineName();
    Files.write(hosts, List.of(storeAddress + " localhost", machine));

    options.addAll(List.of("-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData"));
    options.add("-Djdk.net.hosts.file=" + hosts);
    options.add("-Dlogback.configurationFile=local-pravega-logback.xml");
    options.add("-Dlocal.storage=" + directory.resolve("storage"));
    options.add("-Dlocal.controllers=" + Endpoints.authority("127.0.0.1", endpoints.controllers));
    options.add("-Dlocal.signing.key=" + UUID.randomUUID());
    options.add("-Dlocal.store.address=" + storeAddress);
    if (security != null) {
      options.add("-Dlocal.secured=true");
      options.add("-Dlocal.certificate=" + security.certificate());
      options.add("-Dlocal.key=" + security.key());
      options.add("-Dlocal.accounts=" + security.accounts());
      options.add("-Dpravega.client.auth.method=Basic");
      options.add("-Dpravega.client.auth.token=" + security.adminToken());
    }
    options.addAll(jvmOptions);
    options.addAll(List.of("-cp", LocalPravega.classPath(SERVER_JARS), SERVER_CLASS));
  }

  /** {@code settings} are further {@code local.*} properties, each as {@code name=value}. */
  Node node(String role, int index, int heapMegabytes, List<String> settings) {
    String name = role + "-" + (index + 1);
    List<String> command = new ArrayList<>();
    command.add(ChildProcess.jdkProgram("java"));
    command.addAll(List.of("-Xms256m", "-Xmx" + heapMegabytes + "m"));
    command.add("-Dlocal.role=" + role);
    command.add("-Dlocal.directory=" + directory.resolve(name));
    command.add("-Dlocal.controller.port=" + endpoints.controllers.get(index));
    command.add("-Dlocal.controller.published.port=" + endpoints.publishedControllers.get(index));
    command.add("-Dlocal.store.port=" + endpoints.stores.get(index));
    settings.forEach(setting -> command.add("-Dlocal." + setting));
    command.addAll(options);
    return new Node(name, command, directory.resolve(name));
  }

  private static String machineName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (IOException e) {
      // The message starts with the name that did not resolve.
      return String.valueOf(e.getMessage()).split(":", 2)[0];
    }
  }
}
