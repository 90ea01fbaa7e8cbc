package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LargeEventsTest {
  @RegisterExtension final SourceRig rig = new SourceRig();

  @Test
  void eventPastTheLimitIsRefusedWithItsPosition() {
    rig.pravega.createStream("in", 1);
    rig.pravega.write("in", "k:0", "k:" + "1".repeat(2000));
    PravegaSourceBuilder<String> source =
        rig.source(Assignment.AUTO, "in").connection(rig.connection().withMaxEventBytes(2001));

    assertThat(rig.start(source, 1).awaitFailure())
        .contains("offset 11 of segment 0", "has 2002 bytes", "'connection.max-event-size'");
  }

  @Test
  void failureQuotesOnlyALittleOfALargeEvent() {
    rig.pravega.createStream("in", 1);
    rig.pravega.write("in", "x".repeat(5 << 20));

    String failure =
        rig.start(rig.source(Assignment.AUTO, "in").deserializer(new Quoting()), 1).awaitFailure();

    assertThat(failure.length()).isLessThan(50_000);
    assertThat(failure).contains("offset 0 of segment 0", "Cannot parse xxx", "xxx at all");
  }

  private static final class Quoting extends SimpleStringSchema {
    private static final long serialVersionUID = 1L;

    @Override
    public String deserialize(byte[] event) {
      throw new IllegalStateException(
          new IllegalArgumentException("Cannot parse " + super.deserialize(event) + " at all"));
    }
  }
}
