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

/**
 * Plans a scan: which streams to read, between which positions, and in which splits. Its methods
 * block.
 */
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

  /** Returns the tails of the selected streams that exist. It creates nothing. */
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

  /**
   * Returns the streams' initial states for a job that is not restored. Later attempts get the same
   * states.
   */
  List<StreamState> begin(FirstStart firstStart) {
    List<StreamState> earlier = firstStart.streams();
    if (earlier != null) {
      return earlier;
    }
    List<StreamState> chosen = choose(firstStart);
    firstStart.remember(chosen);
    return chosen;
  }

  /** Like {@link #begin}, but neither uses nor remembers an earlier attempt's states. */
  List<StreamState> choose(FirstStart firstStart) {
    try {
      return SideBySide.map(connection, selected(), stream -> bounds.begin(stream, firstStart));
    } catch (UnreachableException e) {
      throw e.asUnrecoverable();
    }
  }

  /**
   * Returns the streams' states for a restored job. The list of streams may have been edited since
   * the state was taken.
   */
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
              + " stored position is invalid, even if the stream was created again. Start "
              + "without that"
              + " state, or restore it once without this stream among those to read.");
    }
    return Optional.empty();
  }

  /**
   * Whether a deleted stream may be dropped from the state, as is normal for streams that match a
   * pattern. If the readers hold the position, any reader that still has a split of the stream
   * finds its segment deleted.
   */
  private boolean mayPass(StreamState deleted) {
    Cut position = deleted.position();
    return settings.streams().listed().isEmpty()
        && (position == null || position.offsets().isEmpty());
  }

  private StreamState resume(StreamState stored) {
    StreamName stream = stored.stream();
    if (stored.end() != null && settings.end() != null) {
      return stored; // The read ends before any later overwrite.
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
              "The restored state is from %s read of stream '%s'. Set 'scan.bounded.mode'"
                  + " as it was, or start"
                  + " without the state.",
              stored.end() == null ? "an unbounded" : "a bounded", stream));
    }
    return bounds.open(stream, Optional.of(position));
  }

  /**
   * Returns the streams that are new to a running job. Each starts at its stream cut if one was
   * given, and otherwise at its start.
   */
  List<StreamState> added(Set<StreamName> known) {
    return SideBySide.map(
        connection,
        selected().stream().filter(stream -> !known.contains(stream)).collect(Collectors.toList()),
        stream -> bounds.open(stream, ScanBounds.cutOf(stream, settings.start().cuts())));
  }

  /** Returns the streams that have been deleted, even if their names are in use again. */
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

  /** Like {@link #groupsOf}, for a job that is not restored. */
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

  /** Returns groups of splits for the streams whose position the enumerator holds. */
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

  /**
   * Starts the lookups that {@link #confine} will need. If a stream is sealed after them, it is
   * merely read by fewer subtasks than it could be.
   */
  void prepareToConfine(List<StreamState> states) {
    states.forEach(state -> sealed.computeIfAbsent(state.stream(), streams::isSealed));
  }

  /**
   * Combines the groups of each unsealed stream into one, because any of its segments may merge
   * later.
   */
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
