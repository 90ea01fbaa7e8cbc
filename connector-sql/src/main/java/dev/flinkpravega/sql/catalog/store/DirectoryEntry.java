package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.io.Serializable;
import java.util.Collection;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** One table or view in a {@link Directory}. All its stream names are in the database's scope. */
@Internal
public final class DirectoryEntry implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String definitionId;
  private final boolean view;
  private final @Nullable String home;
  private final boolean named;
  private final TreeSet<String> others;
  private final boolean mergedOrPacked;

  /**
   * @param home the stream that the table writes, which may be deleted when the table is dropped
   * @param named whether the catalog chose that stream's name, which the definition then lacks
   * @param others further streams that the table reads
   * @param mergedOrPacked whether the table has a merge rule or the Arrow format
   */
  public DirectoryEntry(
      String definitionId,
      boolean view,
      @Nullable String home,
      boolean named,
      Collection<String> others,
      boolean mergedOrPacked) {
    this.definitionId = definitionId;
    this.view = view;
    this.home = home;
    this.named = named;
    this.others = new TreeSet<>(others);
    this.mergedOrPacked = mergedOrPacked;
  }

  /** Returns the definition's id, which changes whenever the definition does. */
  public String definitionId() {
    return definitionId;
  }

  public boolean isView() {
    return view;
  }

  public Optional<String> home() {
    return Optional.ofNullable(home);
  }

  /** Returns the stream that the table writes, if the catalog chose its name. */
  public Optional<String> namedStream() {
    return home().filter(stream -> named);
  }

  boolean uses(String stream) {
    return stream.equals(home) || others.contains(stream);
  }

  boolean isMergedOrPacked() {
    return mergedOrPacked;
  }

  void write(StoredWriter out, int version) {
    out.putString(definitionId).putBoolean(view);
    Fields.putOptional(out, home());
    out.putBoolean(named);
    Fields.putStrings(out, others);
    if (version >= 4) {
      out.putBoolean(mergedOrPacked);
    }
  }

  static DirectoryEntry read(StoredReader in) throws IOException {
    return new DirectoryEntry(
        in.getString(),
        in.getBoolean(),
        Fields.getOptional(in).orElse(null),
        in.getBoolean(),
        Fields.getStrings(in),
        in.version() >= 4 && in.getBoolean());
  }
}
