package dev.flinkpravega.flink.table;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.apache.flink.table.connector.ProviderContext;
import org.junit.jupiter.api.Test;

class PlannedSinkTest {
  @Test
  void contextThatLeadsToNoPlanRefusesTheStatement() {
    assertThatThrownBy(() -> new PlannedSink(context(new Object())))
        .hasMessageContaining("lacks the sink's node");
  }

  @Test
  void fieldThatHasMovedRefusesTheStatement() {
    PlannedSink plan = new PlannedSink(context(new StreamExecSink()));

    assertThatThrownBy(plan::upsertKey).hasMessageContaining("lacks Sink.inputUpsertKey");
  }

  private static ProviderContext context(Object node) {
    return name -> Optional.of(node.toString());
  }

  private static final class StreamExecSink {}
}
