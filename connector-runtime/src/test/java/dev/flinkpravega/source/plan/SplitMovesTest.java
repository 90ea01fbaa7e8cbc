package dev.flinkpravega.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.GlobalWatermark;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SplitMovesTest {
  private static SegmentId segment(long id) {
    return new SegmentId(StreamName.of("scope", "stream"), id);
  }

  private static SegmentSplit split(long id, long watermark, Long... waitingFor) {
    return new SegmentSplit(segment(id), RowOffset.START, Set.of(waitingFor), Map.of())
        .at(RowOffset.START, watermark);
  }

  private static SourceEvents.Report report(
      Set<Long> idle, Set<Long> lasting, SegmentSplit... splits) {
    return new SourceEvents.Report(
        1,
        List.of(splits),
        idle.stream().map(SplitMovesTest::segment).collect(Collectors.toSet()),
        lasting.stream().map(SplitMovesTest::segment).collect(Collectors.toSet()),
        false);
  }

  private static SourceEvents.Report report(SegmentSplit... splits) {
    return report(Set.of(), Set.of(), splits);
  }

  @Test
  void mergeMovesOnlyWhenAllPredecessorsAreFinishedAndToTheLessBusyHolder() {
    assertThat(SplitMoves.merges(List.of(report(split(2, 0, 1L)), report(split(1, 0))))).isEmpty();
    assertThat(
            SplitMoves.merges(
                List.of(report(split(2, 0, 1L), split(7, 0)), report(split(2, 0, 0L)), report())))
        .isEqualTo(Map.of(segment(2), 1));
  }

  @Test
  void balanceMovesOnlyLastingSegments() {
    SegmentSplit[] four = {split(1, 0), split(2, 0), split(3, 0), split(4, 0)};
    assertThat(
            SplitMoves.balance(
                List.of(report(Set.of(), Set.of(1L, 2L, 3L, 4L), four), report(), report())))
        .isEqualTo(Map.of(segment(4), 1, segment(3), 2));
    assertThat(SplitMoves.balance(List.of(report(Set.of(), Set.of(2L), four), report(), report())))
        .isEqualTo(Map.of(segment(2), 1));
  }

  @Test
  void floorIsTheSlowestActiveSegmentOrTheFastestWhenAllAreIdle() {
    GlobalWatermark some =
        GlobalWatermark.of(
            List.of(
                report(Set.of(1L), Set.of(), split(1, 5), split(2, 70)),
                report(split(3, 40)),
                report()));
    assertThat(List.of(some.watermark(), some.isIdle())).isEqualTo(List.of(40L, false));
    GlobalWatermark all =
        GlobalWatermark.of(List.of(report(Set.of(1L, 2L), Set.of(), split(1, 5), split(2, 70))));
    assertThat(List.of(all.watermark(), all.isIdle())).isEqualTo(List.of(70L, true));
  }

  @Test
  void waitingSplitHoldsTheFloorOnlyOnceItsPredecessorsAreGone() {
    assertThat(
            GlobalWatermark.of(List.of(report(split(2, 5, 1L)), report(split(1, 40)))).watermark())
        .isEqualTo(40);
    assertThat(
            GlobalWatermark.of(
                    List.of(report(split(2, 5, 1L), split(9, 90)), report(split(2, 40, 0L))))
                .watermark())
        .isEqualTo(5);
  }
}
