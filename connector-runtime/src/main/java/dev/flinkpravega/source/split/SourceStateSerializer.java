package dev.flinkpravega.source.split;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/** The stored form of the enumerator's state. */
@Internal
public final class SourceStateSerializer implements SimpleVersionedSerializer<SourceState> {
  private static final int VERSION = 3;
  private static final String WHAT = "source state";

  @Override
  public int getVersion() {
    return VERSION;
  }

  @Override
  public byte[] serialize(SourceState state) {
    StoredWriter out =
        new StoredWriter(VERSION).putBoolean(state.isStarted()).putBoolean(state.isPartial());
    out.putInt(state.streams().size());
    for (StreamState stream : state.streams()) {
      out.putString(stream.stream().toString()).putLong(stream.incarnation());
      out.putLong(stream.overwrites());
      putCut(out, stream.position());
      putCut(out, stream.end());
    }
    StreamName family = state.groupFamily();
    out.putBoolean(family != null);
    return (family == null ? out : out.putString(family.toString())).finish();
  }

  private static void putCut(StoredWriter out, @Nullable Cut cut) {
    out.putBoolean(cut != null);
    if (cut != null) {
      out.putLongMap(cut.offsets()).putLongMap(RowOffset.packedRowsOf(cut.positions()));
    }
  }

  @Override
  public SourceState deserialize(int version, byte[] bytes) throws IOException {
    StoredReader.checkVersion(WHAT, version, VERSION);
    StoredReader in = new StoredReader(WHAT, bytes, VERSION);
    boolean started = in.getBoolean();
    boolean partial = in.getBoolean();
    List<StreamState> streams = new ArrayList<>();
    for (int left = in.getCount(); left > 0; left--) {
      StreamName stream = getName(in);
      long incarnation = in.getLong();
      long overwrites = in.version() >= 2 ? in.getLong() : 0;
      streams.add(
          new StreamState(stream, incarnation, overwrites, getCut(in, stream), getCut(in, stream)));
    }
    StreamName family = in.getBoolean() ? getName(in) : null;
    in.finish();
    return started ? SourceState.of(streams, partial, family) : SourceState.UNSTARTED;
  }

  private static StreamName getName(StoredReader in) throws IOException {
    return in.getParsed(text -> StreamName.parse(text, null));
  }

  private static @Nullable Cut getCut(StoredReader in, StreamName stream) throws IOException {
    return in.getBoolean()
        ? Cut.at(
            stream,
            RowOffset.unpack(in.getLongMap(), in.version() >= 3 ? in.getLongMap() : Map.of()))
        : null;
  }
}
