package dev.flinkpravega.source;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import java.io.FileNotFoundException;
import java.io.InterruptedIOException;
import java.net.HttpRetryException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.apache.flink.annotation.Internal;

/**
 * Decides whether a decoder's exception means a bad event or an outage, such as a registry that is
 * down. Formats report both as an {@code IOException}, so only the causes tell them apart.
 */
@Internal
public final class Outages {
  private static final List<Class<? extends Throwable>> TYPES =
      List.of(
          PravegaException.class,
          SocketException.class,
          UnknownHostException.class,
          UnresolvedAddressException.class,
          ClosedChannelException.class,
          SSLException.class,
          ProtocolException.class,
          HttpRetryException.class,
          InterruptedIOException.class,
          InterruptedException.class,
          TimeoutException.class,
          FileSystemException.class,
          FileNotFoundException.class,
          VirtualMachineError.class,
          LinkageError.class);

  /**
   * The simple names of exceptions that may be absent or relocated. The last comes from Confluent's
   * registry client.
   */
  private static final Set<String> NAMES =
      Set.of("HttpTimeoutException", "HttpConnectTimeoutException", "RestClientException");

  private Outages() {}

  public static boolean caused(Throwable failure) {
    return Causes.find(failure, Outages::isOutage).isPresent();
  }

  private static boolean isOutage(Throwable cause) {
    return TYPES.stream().anyMatch(type -> type.isInstance(cause))
        || NAMES.contains(cause.getClass().getSimpleName());
  }

  /**
   * Throws if the decoder failed because of an outage. Returns normally if the event is at fault,
   * so that a retry would fail again.
   */
  public static void rethrowUnlessTheEvents(Exception thrown, Event event) {
    Optional<PravegaException> own = Causes.find(thrown, PravegaException.class);
    if (own.isPresent()) {
      throw own.get();
    }
    if (caused(thrown)) {
      throw new PravegaException(
          "The format failed while it decoded "
              + describe(event)
              + ", but the failure is not the event's fault. Check what the format depends "
              + "on, such as a schema registry.",
          Causes.abridged(thrown));
    }
  }

  public static String describe(Event event) {
    return String.format(
        "the event at offset %d of segment %d of stream '%s'",
        event.offset(), event.segment(), event.stream());
  }
}
