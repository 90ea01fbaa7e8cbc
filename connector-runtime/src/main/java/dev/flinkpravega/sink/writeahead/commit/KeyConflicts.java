package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import java.io.IOException;
import java.io.Serializable;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;

/** Finds out whether others have written keys that a statement writes. */
@Internal
public interface KeyConflicts extends Serializable {
  /** The events of a statement. */
  interface Events {
    long count();

    void forEach(Consumer<byte[]> action) throws IOException, InterruptedException;
  }

  /** Looks at one range of the stream after another. */
  interface Finder {
    /**
     * Describes a change between the cuts that the statement's events would hide, or have hidden.
     *
     * @param committed whether the statement's events are among those in the range
     */
    Optional<String> find(Cut from, Cut until, boolean committed)
        throws IOException, InterruptedException;
  }

  Finder among(PravegaConnection connection, Events own);
}
