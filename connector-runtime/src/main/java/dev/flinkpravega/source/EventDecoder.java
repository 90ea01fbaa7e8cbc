package dev.flinkpravega.source;

import java.io.Serializable;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.util.Collector;

/** Turns an event into records. It runs on the task's thread. */
@PublicEvolving
public interface EventDecoder<T> extends Serializable, ResultTypeQueryable<T> {
  default void open(DeserializationSchema.InitializationContext context) throws Exception {}

  /**
   * Collects any number of records. They are emitted after this method returns, and not at all if
   * it throws. Each is copied as it is collected, so the decoder may reuse its objects.
   */
  void decode(Event event, Collector<T> out) throws Exception;
}
