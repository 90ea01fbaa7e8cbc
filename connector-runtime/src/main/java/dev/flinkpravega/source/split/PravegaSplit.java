package dev.flinkpravega.source.split;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * A {@link SegmentSplit} or a {@link ReaderSplit}. The common type lets state be restored under the
 * other assignment.
 */
@Internal
public interface PravegaSplit extends SourceSplit {}
