package dev.flinkpravega.local;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Takes all traffic among a large cluster's processes through a proxy of their own. Stores, bookies
 * and ZooKeeper servers listen on 127.0.0.2, and the proxy has their ports on other addresses.
 */
final class InnerLinks {
  /** What "localhost" means to stores and controllers. To clients it is 127.0.0.1. */
  static final String HOST = "127.0.0.3";

  final FaultProxy proxy = new FaultProxy();
  private final InetAddress host = InetAddress.getByAddress(new byte[] {127, 0, 0, 3});
  private final InetAddress servers;

  InnerLinks(Endpoints endpoints) throws IOException {
    servers = endpoints.storeAddress;
    endpoints.stores.forEach(this::forwardByName);
    for (int port : endpoints.controllers) {
      proxy.forward(host, port, new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    }
  }

  /** For a server that publishes "localhost". */
  void forwardByName(int port) {
    proxy.forward(host, port, new InetSocketAddress(servers, port));
  }

  /** For ZooKeeper, which all find at 127.0.0.1. Returns the ports as a setting's value. */
  String forwardByAddress(List<Integer> ports) {
    ports.forEach(port -> proxy.forward(port, new InetSocketAddress(servers, port)));
    return ports.stream().map(String::valueOf).collect(Collectors.joining(","));
  }
}
