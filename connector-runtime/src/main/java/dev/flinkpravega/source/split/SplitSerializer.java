package dev.flinkpravega.source.split;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The stored form of splits. */
@Internal
public final class SplitSerializer implements SimpleVersionedSerializer<PravegaSplit> {
  private static final int VERSION = 3;
  private static final String WHAT = "source split";

  @Override
  public int getVersion() {
    return VERSION;
  }

  @Override
  public byte[] serialize(PravegaSplit split) {
    StoredWriter out = new StoredWriter(VERSION).putBoolean(split instanceof ReaderSplit);
    if (split instanceof ReaderSplit) {
      return out.putString(((ReaderSplit) split).group().toString()).finish();
    }
    SegmentSplit segment = (SegmentSplit) split;
    out.putString(segment.segment().stream().toString())
        .putLong(segment.segment().id())
        .putLong(segment.offset())
        .putInt(segment.waitingFor().size());
    segment.waitingFor().forEach(out::putLong);
    return out.putLongMap(RowOffset.offsetsOf(segment.end()))
        .putLong(segment.recordsEmitted())
        .putLong(segment.rangeStart())
        .putLong(segment.position().packedRows())
        .putLongMap(RowOffset.packedRowsOf(segment.end()))
        .finish();
  }

  @Override
  public PravegaSplit deserialize(int version, byte[] bytes) throws IOException {
    StoredReader.checkVersion(WHAT, version, VERSION);
    StoredReader in = new StoredReader(WHAT, bytes, VERSION);
    boolean isReader = in.getBoolean();
    StreamName name = in.getParsed(text -> StreamName.parse(text, null));
    PravegaSplit split = isReader ? new ReaderSplit(name) : readSegment(name, in);
    in.finish();
    return split;
  }

  private static SegmentSplit readSegment(StreamName stream, StoredReader in) throws IOException {
    SegmentId segment = new SegmentId(stream, in.getLong());
    long offset = in.getLong();
    Set<Long> waitingFor = new TreeSet<>();
    for (int left = in.getCount(); left > 0; left--) {
      waitingFor.add(in.getLong());
    }
    Map<Long, Long> end = in.getLongMap();
    long recordsEmitted = in.getLong();
    long rangeStart = in.version() >= 2 ? in.getLong() : 0;
    RowOffset position = RowOffset.unpack(offset, in.version() >= 3 ? in.getLong() : 0);
    Map<Long, Long> endRows = in.version() >= 3 ? in.getLongMap() : Map.of();
    return new SegmentSplit(segment, position, waitingFor, RowOffset.unpack(end, endRows))
        .withRecordsEmitted(recordsEmitted)
        .inRangeFrom(rangeStart);
  }
}
