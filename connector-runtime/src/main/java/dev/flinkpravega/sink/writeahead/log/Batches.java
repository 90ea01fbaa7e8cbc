package dev.flinkpravega.sink.writeahead.log;

import dev.flinkpravega.client.write.EventBatch;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The batches of one log, in their order. */
@Internal
public interface Batches {
  /** Returns the next batch, or null at the end. */
  @Nullable EventBatch next() throws IOException;
}
