package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.StreamSelection;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceState;
import dev.flinkpravega.source.split.StreamState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks Pravega which streams to read, from where to where, and as which splits. It blocks. */
final class ScanPlanner {
  private static final Logger LOG = LoggerFactory.getLogger(ScanPlanner.class);

  private final PravegaConnection connection;
  private final ScanSettings settings;
  private final Streams streams;
  private final JobLookups job;
  private final ScanBounds bounds;
  private final Map<StreamName, CompletableFuture<Boolean>> sealed = new ConcurrentHashMap<>();

  ScanPlanner(PravegaConnection connection, ScanSettings settings, JobLookups job) {
    this.job = job;
    bounds = new ScanBounds(connection, settings, job);
    this.connection = connection;
    this.settings = settings;
    streams = new Streams(connection);
  }

  /** The ends of those of the streams that exist. It creates nothing. */
  List<Cut> tails() {
    StreamSelection selection = settings.streams();
    List<StreamName> names =
        selection.listed().isEmpty() && streams.scopeExists(selection.scope())
            ? matching(selection)
            : selection.listed();
    return SideBySide.map(
        connection,
        SideBySide.filter(connection, names, streams::exists),
        stream -> History.stateOf(connection, stream).tail());
  }

  /** The streams as a job without state starts them. */
  List<StreamState> begin(FirstStart firstStart) {
    List<StreamState> earlier = firstStart.streams();
    if (earlier != null) {
      return earlier;
    }
    List<StreamState> chosen = choose(firstStart);
    firstStart.remember(chosen);
    return chosen;
  }

  /** As {@link #begin} would start them now. */
  List<StreamState> choose(FirstStart firstStart) {
    try {
      return SideBySide.map(connection, selected(), stream -> bounds.begin(stream, firstStart));
    } catch (UnreachableException e) {
      throw e.asUnrecoverable();
    }
  }

  /** The streams as a job with state resumes them. The list may have been edited since. */
  List<StreamState> resume(SourceState state) {
    if (state.isPartial() && settings.commitBookmark() != null) {
      throw new UnrecoverableException(
          "This state does not hold the positions of subtasks that had finished, so it cannot set a"
              + " bookmark. Leave out 'scan.commit.bookmark', or start without the state.");
    }
    List<StreamState> resumed = new ArrayList<>();
    SideBySide.map(connection, state.streams(), this::resumeIfRead)
        .forEach(stream -> stream.ifPresent(resumed::add));
    resumed.addAll(added(resumed.stream().map(StreamState::stream).collect(Collectors.toSet())));
    return resumed;
  }

  private Optional<StreamState> resumeIfRead(StreamState stored) {
    if (!settings.streams().contains(stored.stream())) {
      LOG.warn(
          "Stream '{}' is no longer among those to read; its position is dropped.",
          stored.stream());
    } else if (!isDeleted(stored)) {
      return Optional.of(resume(stored));
    } else if (!mayPass(stored)) {
      throw new UnrecoverableException(
          "Stream '"
              + stored.stream()
              + "' was deleted after the checkpoint or savepoint was taken, so the"
              + " stored position is void, also in a stream that was made again. Start without that"
              + " state, or restore it once without this stream among those to read.");
    }
    return Optional.empty();
  }

  /**
   * A pattern's streams come and go. If the position is with the readers, any that still has a
   * split of the stream finds its segment gone.
   */
  private boolean mayPass(StreamState deleted) {
    Cut position = deleted.position();
    return settings.streams().listed().isEmpty()
        && (position == null || position.offsets().isEmpty());
  }

  private StreamState resume(StreamState stored) {
    StreamName stream = stored.stream();
    if (stored.end() != null && settings.end() != null) {
      return stored; // It ends before any overwrite since.
    }
    long count = History.overwritesOf(connection, stream);
    OverwriteWatch.check(stored, count, settings.onTruncation());
    if (stored.end() == null && settings.end() == null) {
      return stored.withOverwrites(count);
    }
    Cut position = stored.position();
    if (position == null) {
      throw new UnrecoverableException(
          String.format(
              "The state is of %s read of stream '%s'. Set 'scan.bounded.mode' as it was, or start"
                  + " without the state.",
              stored.end() == null ? "an unbounded" : "a bounded", stream));
    }
    return bounds.open(stream, Optional.of(position));
  }

  /**
   * Streams that are new to a running job begin at their cut if they have one, else at their start.
   */
  List<StreamState> added(Set<StreamName> known) {
    return SideBySide.map(
        connection,
        selected().stream().filter(stream -> !known.contains(stream)).collect(Collectors.toList()),
        stream -> bounds.open(stream, ScanBounds.cutOf(stream, settings.start().cuts())));
  }

  /** Those of the streams that have been deleted, whether or not their names are in use again. */
  List<StreamState> deleted(Collection<StreamState> known) {
    return SideBySide.filter(connection, known, this::isDeleted);
  }

  private boolean isDeleted(StreamState state) {
    return !streams.exists(state.stream())
        || Streams.isAnother(state.incarnation(), streams.incarnation(state.stream()));
  }

  private List<StreamName> selected() {
    StreamName deadLetters = settings.deadLetterStream();
    if (deadLetters != null) {
      streams.require(deadLetters, "scan.dead-letter.stream", settings.deadLetterCreation());
    }
    StreamSelection selection = settings.streams();
    if (!selection.listed().isEmpty()) {
      SideBySide.forEach(
          connection,
          selection.listed(),
          stream -> streams.require(stream, "scan.streams", settings.creation()));
      return selection.listed();
    }
    streams.requireScope(selection.scope(), settings.creation() != null);
    return matching(selection);
  }

  private List<StreamName> matching(StreamSelection selection) {
    String scope = selection.scope();
    List<String> names =
        settings.end() == null ? streams.list(scope) : job.streamsOf(connection, scope);
    return names.stream()
        .map(name -> StreamName.of(scope, name))
        .filter(selection::contains)
        .collect(Collectors.toList());
  }

  /** As {@link #groupsOf}, for a job without state. */
  List<List<SegmentSplit>> firstGroups(List<StreamState> states, int subtasks) {
    try {
      return settings.sharesSegments()
          ? Shares.of(connection, settings.index(), states, subtasks)
          : groupsOf(states);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException("The source was closed while it started.", e);
    }
  }

  /** Splits for the streams whose position is in the enumerator's hands. */
  List<List<SegmentSplit>> groupsOf(List<StreamState> states) {
    return SideBySide.map(
            connection,
            states,
            state -> {
              Cut position = state.position();
              return position == null
                  ? List.<List<SegmentSplit>>of()
                  : Ranges.groups(connection, position, state.end());
            })
        .stream()
        .flatMap(List::stream)
        .collect(Collectors.toList());
  }

  /** Asks early what {@link #confine} will need. A seal that comes later only costs subtasks. */
  void prepareToConfine(List<StreamState> states) {
    states.forEach(state -> sealed.computeIfAbsent(state.stream(), streams::isSealed));
  }

  /** Makes one group of each stream's groups, unless it is sealed: any of them may merge later. */
  List<List<SegmentSplit>> confine(List<List<SegmentSplit>> groups) {
    Map<StreamName, List<List<SegmentSplit>>> byStream =
        groups.stream()
            .collect(
                Collectors.groupingBy(
                    group -> group.get(0).segment().stream(), TreeMap::new, Collectors.toList()));
    List<List<SegmentSplit>> confined = new ArrayList<>();
    byStream.forEach(
        (stream, own) -> {
          if (own.size() == 1 || isSealed(stream)) {
            confined.addAll(own);
          } else {
            LOG.info(
                "One subtask reads all of '{}', to keep each key's order without aligned checkpoints.",
                stream);
            confined.add(own.stream().flatMap(List::stream).collect(Collectors.toList()));
          }
        });
    sealed.clear();
    return confined;
  }

  private boolean isSealed(StreamName stream) {
    return connection.await(
        "look up stream '" + stream + "'", sealed.computeIfAbsent(stream, streams::isSealed));
  }
}
