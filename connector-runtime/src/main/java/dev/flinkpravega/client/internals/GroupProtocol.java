package dev.flinkpravega.client.internals;

import dev.flinkpravega.client.UnrecoverableException;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.state.Update;
import io.pravega.client.stream.Stream;
import io.pravega.client.stream.impl.ReaderGroupState;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The updates and queries of a reader group's shared state.
 *
 * <p>The Pravega client uses them only inside its own reader, which takes segments at random and
 * moves to a successor only at a checkpoint. With that reader, a backlog over many scaling epochs
 * either loses the order of each key or waits one checkpoint per epoch. So this class calls them by
 * reflection, which is safe because the connector's jar fixes the client's version.
 */
@Internal
public final class GroupProtocol {
  private GroupProtocol() {}

  public static Update<ReaderGroupState> addReader(String reader) {
    return update("AddReader", reader);
  }

  public static Update<ReaderGroupState> removeReader(String reader) {
    return update("RemoveReader", reader, Map.of());
  }

  public static Update<ReaderGroupState> acquire(String reader, Segment segment) {
    return update("AcquireSegment", reader, segment);
  }

  public static Update<ReaderGroupState> createCheckpoint(String checkpoint) {
    return update("CreateCheckpoint", checkpoint);
  }

  /** Clears the earlier checkpoints, which also cancels those that are outstanding. */
  public static Update<ReaderGroupState> clearCheckpointsBefore(String checkpoint) {
    return update("ClearCheckpointsBefore", checkpoint);
  }

  public static Update<ReaderGroupState> acknowledge(
      String checkpoint, String reader, Map<Segment, Long> positions) {
    return update("CheckpointReader", checkpoint, reader, positions);
  }

  /** The checkpoint whose marker waits for this reader, if any. */
  public static @Nullable String markerFor(ReaderGroupState state, String reader) {
    return (String) query(state, "getCheckpointForReader", reader);
  }

  /** Returns a checkpoint's positions, or null until every reader has acknowledged it. */
  @SuppressWarnings("unchecked")
  public static @Nullable Map<Segment, Long> positionsAt(
      ReaderGroupState state, String checkpoint) {
    return (Map<Segment, Long>) query(state, "getPositionsForCompletedCheckpoint", checkpoint);
  }

  /**
   * Returns a stream's positions at the group's last completed checkpoint. Empty if there is none,
   * or if it does not include the stream.
   */
  @SuppressWarnings("unchecked")
  public static Optional<Map<Segment, Long>> lastPositions(ReaderGroupState state, Stream stream) {
    try {
      Method method =
          ReaderGroupState.class.getDeclaredMethod("getPositionsForLastCompletedCheckpoint");
      method.setAccessible(true);
      return ((Optional<Map<Stream, Map<Segment, Long>>>) method.invoke(state))
          .map(all -> all.get(stream));
    } catch (ReflectiveOperationException e) {
      throw wrongClient(e);
    }
  }

  @SuppressWarnings("unchecked")
  private static Update<ReaderGroupState> update(String name, Object... arguments) {
    try {
      Class<?> type = Class.forName(ReaderGroupState.class.getName() + "$" + name);
      for (Constructor<?> constructor : type.getDeclaredConstructors()) {
        if (!constructor.isSynthetic() && constructor.getParameterCount() == arguments.length) {
          constructor.setAccessible(true);
          return (Update<ReaderGroupState>) constructor.newInstance(arguments);
        }
      }
      throw new NoSuchMethodException(name);
    } catch (ReflectiveOperationException e) {
      throw wrongClient(e);
    }
  }

  private static @Nullable Object query(ReaderGroupState state, String name, String argument) {
    try {
      Method method = ReaderGroupState.class.getDeclaredMethod(name, String.class);
      method.setAccessible(true);
      return method.invoke(state, argument);
    } catch (ReflectiveOperationException e) {
      throw wrongClient(e);
    }
  }

  private static UnrecoverableException wrongClient(ReflectiveOperationException cause) {
    return new UnrecoverableException(
        "The Pravega client on the class path is not the version that this "
            + "connector is built on. Use the client in the connector's jar, and remove "
            + "any other.",
        cause);
  }
}
