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
  private final Path hosts;
  private final Path directHosts;
  private final List<String> options = new ArrayList<>();

  /** {@code jvmOptions} go to every process, and override what is set here. */
  ServerCommands(
      Path directory,
      Endpoints endpoints,
      boolean large,
      @Nullable Security security,
      List<String> jvmOptions)
      throws IOException {
    this.directory = directory;
    this.endpoints = endpoints;
    // To clients, "localhost" is where the proxy listens. The server reads this file instead and
    // reaches its stores directly or through its inner links, so faults spare its own traffic.
    String storeAddress = endpoints.storeAddress.getHostAddress();
    String machine = InetAddress.getLoopbackAddress().getHostAddress() + " " + machineName();
    directHosts =
        Files.write(directory.resolve("hosts"), List.of(storeAddress + " localhost", machine));
    hosts =
        large
            ? Files.write(
                directory.resolve("inner-hosts"), List.of(InnerLinks.HOST + " localhost", machine))
            : directHosts;

    options.addAll(List.of("-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData"));
    options.add("-Dlogback.configurationFile=local-pravega-logback.xml");
    options.add("-Dlocal.storage=" + directory.resolve("storage"));
    options.add(
        "-Dlocal.controllers="
            + Endpoints.authority(large ? InnerLinks.HOST : "127.0.0.1", endpoints.controllers));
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
    // A bookie listens on the address of the name that it publishes.
    command.add("-Djdk.net.hosts.file=" + (role.equals("bookie") ? directHosts : hosts));
    if (index < endpoints.stores.size()) {
      command.add("-Dlocal.controller.port=" + endpoints.controllers.get(index));
      command.add("-Dlocal.controller.published.port=" + endpoints.publishedControllers.get(index));
      command.add("-Dlocal.store.port=" + endpoints.stores.get(index));
    }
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
