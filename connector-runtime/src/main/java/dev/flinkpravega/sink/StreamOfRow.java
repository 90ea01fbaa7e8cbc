package dev.flinkpravega.sink;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Names the stream that a row is written to. */
@Internal
@FunctionalInterface
public interface StreamOfRow<T> extends Serializable {
  @Nullable String streamOf(T row);
}
