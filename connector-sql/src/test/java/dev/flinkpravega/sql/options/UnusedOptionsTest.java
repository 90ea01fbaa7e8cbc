package dev.flinkpravega.sql.options;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;

class UnusedOptionsTest {
  private final UnusedOptions options =
      new UnusedOptions(
          Configuration.fromMap(
              Map.of(
                  "scan.event-read.timeout.interval", "1 s",
                  "scan.reader-group.name", "mine",
                  "sink.write-ahead.spill-dir", "/spills",
                  "sink.on-rewind", "")));

  @Test
  void optionsAreNamedOnlyInJobsThatDoNotUseThem() {
    assertThat(options.ofScan(true))
        .containsExactly(
            "'scan.event-read.timeout.interval' has no effect, because readers are woken, and do not poll.");
    assertThat(options.ofScan(false))
        .hasSize(2)
        .last()
        .asString()
        .startsWith("'scan.reader-group.name'");
    assertThat(options.ofSink(true)).isEmpty();
    assertThat(options.ofSink(false))
        .singleElement()
        .asString()
        .startsWith("'sink.write-ahead.spill-dir'");
  }
}
