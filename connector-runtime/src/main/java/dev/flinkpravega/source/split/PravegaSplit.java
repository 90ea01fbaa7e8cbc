package dev.flinkpravega.source.split;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;

/** A {@link SegmentSplit} or a {@link ReaderSplit}. One type lets state change its assignment. */
@Internal
public interface PravegaSplit extends SourceSplit {}
