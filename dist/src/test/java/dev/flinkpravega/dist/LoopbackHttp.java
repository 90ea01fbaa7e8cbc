package dev.flinkpravega.dist;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsServer;
import com.sun.net.httpserver.spi.HttpServerProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/**
 * Binds the JDK's HTTP servers to loopback. Flink's Prometheus reporter uses one, and has no option
 * for its address.
 */
public final class LoopbackHttp extends HttpServerProvider {
  static final List<String> JVM_OPTIONS =
      List.of(
          "-Dcom.sun.net.httpserver.HttpServerProvider=" + LoopbackHttp.class.getName(),
          "--add-exports=jdk.httpserver/sun.net.httpserver=ALL-UNNAMED");

  private final HttpServerProvider jdk;

  public LoopbackHttp() throws ReflectiveOperationException {
    jdk =
        Class.forName("sun.net.httpserver.DefaultHttpServerProvider")
            .asSubclass(HttpServerProvider.class)
            .getConstructor()
            .newInstance();
  }

  @Override
  public HttpServer createHttpServer(InetSocketAddress address, int backlog) throws IOException {
    return jdk.createHttpServer(onLoopback(address), backlog);
  }

  @Override
  public HttpsServer createHttpsServer(InetSocketAddress address, int backlog) throws IOException {
    return jdk.createHttpsServer(onLoopback(address), backlog);
  }

  private static InetSocketAddress onLoopback(InetSocketAddress address) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), address.getPort());
  }
}
