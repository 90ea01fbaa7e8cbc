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
 * Tells a format's failure that would have met any event from one that is the event's fault.
 * Formats report both as an {@code IOException}, so only the causes show which it is.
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

  /** Of classes that may be absent or relocated. The last is that of Confluent's registry. */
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

  /** Returns if a decoder failed because of the event, and would do so again. */
  public static void rethrowUnlessTheEvents(Exception thrown, Event event) {
    Optional<PravegaException> own = Causes.find(thrown, PravegaException.class);
    if (own.isPresent()) {
      throw own.get();
    }
    if (caused(thrown)) {
      throw new PravegaException(
          "The format failed while it decoded "
              + describe(event)
              + ", for a reason that is not the event's. Check what the format depends on.",
          Causes.abridged(thrown));
    }
  }

  public static String describe(Event event) {
    return String.format(
        "the event at offset %d of segment %d of stream '%s'",
        event.offset(), event.segment(), event.stream());
  }
}
