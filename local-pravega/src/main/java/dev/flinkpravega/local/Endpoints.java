package dev.flinkpravega.local;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Where controllers and segment stores listen, and where clients are told to find them. */
final class Endpoints {
  final List<Integer> controllers = new ArrayList<>();
  final List<Integer> publishedControllers = new ArrayList<>();
  final List<Integer> stores = new ArrayList<>();

  /** A store publishes "localhost". Behind a proxy it listens on another loopback address. */
  final InetAddress storeAddress;

  /** {@code firstPort} is the first controller's published one, or 0 for any. */
  Endpoints(int count, int firstPort, @Nullable FaultProxy proxy) throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    storeAddress = proxy == null ? loopback : secondLoopbackAddress();
    for (int i = 0; i < count; i++) {
      int published = i == 0 && firstPort != 0 ? firstPort : ChildProcess.freePort();
      publishedControllers.add(published);
      controllers.add(proxy == null ? published : ChildProcess.freePort());
      stores.add(ChildProcess.freePort());
      if (proxy != null) {
        proxy.forward(published, new InetSocketAddress(loopback, controllers.get(i)));
        proxy.forward(stores.get(i), new InetSocketAddress(storeAddress, stores.get(i)));
      }
    }
  }

  static String authority(String host, List<Integer> ports) {
    return ports.stream().map(port -> host + ":" + port).collect(Collectors.joining(","));
  }

  /** Linux has all of 127.0.0.0/8; other systems have ::1. */
  private static InetAddress secondLoopbackAddress() throws IOException {
    try (ServerSocket probe =
        new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 2}))) {
      return probe.getInetAddress();
    } catch (IOException e) {
      return InetAddress.getAllByName("::1")[0];
    }
  }
}
