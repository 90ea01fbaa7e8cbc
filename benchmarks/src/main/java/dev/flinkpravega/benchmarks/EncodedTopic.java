package dev.flinkpravega.benchmarks;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A stream or a topic whose tables have a chosen format and compression. */
final class EncodedTopic implements Topic {
  private final Topic topic;
  private final String format;
  private final Map<String, String> sinkOptions;

  EncodedTopic(Topic topic, String format, Map<String, String> sinkOptions) {
    this.topic = topic;
    this.format = format;
    this.sinkOptions = sinkOptions;
  }

  @Override
  public Map<String, String> source(Rows shape) {
    Map<String, String> options = topic.source(shape);
    options.put("format", format);
    return options;
  }

  @Override
  public Map<String, String> sink(Rows shape, Writing writing) {
    Map<String, String> options = topic.sink(shape, writing);
    options.put("format", format);
    options.putAll(sinkOptions);
    return options;
  }

  /** Decodes all committed events, and compares their rows. */
  void requireRows(Rows shape, Totals expected) {
    require(expected, EventReader.of(format, shape.columns()));
  }

  @Override
  public void require(Totals expected, EventReader reader) {
    topic.require(expected, reader);
  }

  @Override
  public long storedBytes() {
    return topic.storedBytes();
  }

  @Override
  public @Nullable ProcessHandle server() {
    return topic.server();
  }

  @Override
  public void close() {
    topic.close();
  }
}
