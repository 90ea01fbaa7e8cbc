package dev.flinkpravega.client.bookmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import io.pravega.client.stream.ReaderGroupConfig;
import io.pravega.client.stream.ReaderGroupConfig.StreamDataRetention;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A bookmark's hold on retention. It is a subscriber reader group without readers: Pravega's
 * retention policy does not truncate past the stream cut that a subscriber has published.
 *
 * <p>Pravega moves a subscriber only forwards. To move back, a second group is created before the
 * first is deleted, so that the stream is never without a hold. That is why a group's name has a
 * random suffix.
 */
final class RetentionHold {
  private final PravegaConnection connection;
  private final ReaderGroupAdmin groups;
  private final StreamName stream;
  private final String prefix;
  private @Nullable String group;
  private @Nullable ReaderGroupConfig config;
  private @Nullable Cut held;

  RetentionHold(PravegaConnection connection, StreamName stream, String bookmark) {
    this.connection = connection;
    this.stream = stream;
    groups = new ReaderGroupAdmin(connection);
    UUID hash = UUID.nameUUIDFromBytes((stream + "/" + bookmark).getBytes(UTF_8));
    prefix = ReaderGroupAdmin.HOLD_PREFIX + Long.toHexString(hash.getLeastSignificantBits()) + "-";
  }

  void moveTo(Cut cut) {
    if (held != null && cut.offsets().equals(held.offsets())) {
      return;
    }
    Cut valid = new CutGeometry(connection).validAtOrBefore(cut);
    if (group == null || config == null || !publish(group, config, valid)) {
      List<String> earlier = names();
      if (earlier.stream()
          .noneMatch(name -> adopt(name, groups.config(stream.scope(), name), valid))) {
        String name = prefix + UUID.randomUUID().toString().substring(0, 8);
        if (!adopt(name, Optional.of(subscribe(name)), valid)) {
          groups.delete(stream.scope(), name);
          throw new PravegaException("Pravega refused to hold retention at " + valid + ".");
        }
      }
      earlier.stream()
          .filter(name -> !name.equals(group))
          .forEach(name -> groups.delete(stream.scope(), name));
    }
    held = cut;
  }

  boolean isAmong(List<String> readerGroups) {
    return readerGroups.stream().anyMatch(name -> name.startsWith(prefix));
  }

  /** Returns false if nothing was held. */
  boolean release() {
    List<String> names = names();
    names.forEach(name -> groups.delete(stream.scope(), name));
    held = null;
    return !names.isEmpty();
  }

  private List<String> names() {
    return groups.list(stream.scope()).stream()
        .filter(name -> name.startsWith(prefix))
        .collect(Collectors.toList());
  }

  private boolean adopt(String name, Optional<ReaderGroupConfig> found, Cut cut) {
    if (found.isEmpty() || !publish(name, found.get(), cut)) {
      return false;
    }
    group = name;
    config = found.get();
    return true;
  }

  private ReaderGroupConfig subscribe(String name) {
    ReaderGroupConfig wanted =
        ReaderGroupConfig.cloneConfig(
            ReaderGroupConfig.builder().stream(stream.toPravega())
                .disableAutomaticCheckpoints()
                .retentionType(StreamDataRetention.MANUAL_RELEASE_AT_USER_STREAMCUT)
                .build(),
            UUID.randomUUID(),
            0);
    return connection.request(
        "subscribe to stream '" + stream + "'",
        () -> connection.controller().createReaderGroup(stream.scope(), name, wanted));
  }

  /**
   * Publishes the group's stream cut. Returns false if the group no longer exists, is ahead of the
   * cut, or belongs to a deleted stream.
   */
  private boolean publish(String name, ReaderGroupConfig subscriber, Cut cut) {
    return connection.request(
        "hold the retention of stream '" + stream + "'",
        () ->
            connection
                .controller()
                .updateSubscriberStreamCut(
                    stream.scope(),
                    stream.name(),
                    stream.scope() + "/" + name,
                    subscriber.getReaderGroupId(),
                    subscriber.getGeneration(),
                    cut.toPravega())
                .exceptionally(
                    failure -> {
                      if (Failures.has(failure, IllegalArgumentException.class)) {
                        return false;
                      }
                      throw new CompletionException(failure);
                    }));
  }
}
