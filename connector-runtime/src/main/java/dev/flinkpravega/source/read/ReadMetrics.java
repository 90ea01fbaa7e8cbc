package dev.flinkpravega.source.read;

import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.groups.SourceReaderMetricGroup;

/** A reader's metrics. Their names are public API. */
final class ReadMetrics {
  final Counter records;
  final Counter bytes;
  final Counter errors;

  final Counter truncations;
  final Counter truncatedBytes;
  final Counter skippedBytes;
  final Counter skippedRows;

  // Written by the task's thread; a reporter that sees a stale value does no harm.
  long fetchTime;
  long eventTime = TimestampAssigner.NO_TIMESTAMP;

  ReadMetrics(SourceReaderMetricGroup group) {

    records = group.getIOMetricGroup().getNumRecordsInCounter();
    bytes = group.getIOMetricGroup().getNumBytesInCounter();
    errors = group.getNumRecordsInErrorsCounter();

    truncations = group.counter("numTruncations");
    truncatedBytes = group.counter("numBytesTruncated");
    skippedBytes = group.counter("numBytesSkipped");
    skippedRows = group.counter("numRowsSkipped");
    group.gauge(
        "currentFetchEventTimeLag",
        (Gauge<Long>)
            () -> eventTime == TimestampAssigner.NO_TIMESTAMP ? -1 : fetchTime - eventTime);
  }
}
