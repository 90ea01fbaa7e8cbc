package dev.flinkpravega.client.group;

import dev.flinkpravega.client.StreamName;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;

/** A group cannot take a checkpoint, because the tasks of some of its readers are ending. */
@Internal
public final class ReadersLeftException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  private final TreeSet<Integer> subtasks;

  ReadersLeftException(StreamName group, Set<Integer> subtasks) {
    super("Subtasks " + subtasks + " have left reader group '" + group + "'.");
    this.subtasks = new TreeSet<>(subtasks);
  }

  public Set<Integer> subtasks() {
    return Set.copyOf(subtasks);
  }
}
