package dev.flinkpravega.faults;

import dev.flinkpravega.faults.checker.Request;
import dev.flinkpravega.local.PlainClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs one schedule on new streams, and checks them. It throws whatever went wrong. */
final class Round implements AutoCloseable {
  /** A stream with a segment in every container, which shows where the containers are. */
  static final String SPREAD = "spread";

  private final Rig rig;
  private final Schedule schedule;
  private final PlainClient client;
  private final int streams;
  private final boolean compacts;
  private final boolean hasClients;
  private final int histories;
  private final int maintenance;
  private final List<String> bitten = new ArrayList<>();
  private final Map<String, List<Duration>> standstills = new HashMap<>();
  private @Nullable CheckedHistory clients;
  private @Nullable ClientInjector atClients;

  Round(Rig rig, Schedule schedule, Arguments arguments) {
    hasClients = arguments.clients;
    histories = arguments.histories;
    maintenance = arguments.maintenance;
    streams = arguments.streams;
    compacts = arguments.compact;
    this.rig = rig;
    this.schedule = schedule;
    client = new PlainClient(rig.pravega);
  }

  /** Leaves out the faults that remain when the time is up. */
  void run(int rowsPerSecond, BooleanSupplier timeIsUp, Totals totals) {
    if (rig.means.clocks != null) {
      rig.means.clocks.setAllRight();
    }
    for (String stream : List.of(CopyJob.INPUT, CopyJob.OUTPUT)) {
      // A stream never has fewer segments than it was made with.
      client.createStream(stream, 1);
      client.scale(stream, 3);
    }
    if (rig.isCluster) {
      client.createStream(SPREAD, 24);
    }
    try (Compactor compactor = compacts ? new Compactor(rig, client, schedule.seed) : null) {
      run(rowsPerSecond, timeIsUp, totals, compactor);
    }
  }

  private void run(
      int rowsPerSecond, BooleanSupplier timeIsUp, Totals totals, @Nullable Compactor compactor) {
    clients = hasClients ? new CheckedHistory(rig, client, schedule, rowsPerSecond) : null;
    CopyJob copy = new CopyJob(rig, client, schedule, streams, compacts);
    int[] written;
    try (Feeder feeder = new Feeder(client, CopyJob.INPUT, rowsPerSecond, rig.format)) {
      copy.awaitFirstRows();
      Aim aim = new Aim(copy);
      if (clients != null) {
        clients.start();
        atClients = new ClientInjector(rig, clients, aim, schedule.seed);
      }
      Injector injector = new Injector(rig, client, copy, aim);
      ClusterInjector inCluster = new ClusterInjector(rig, client, copy, feeder, aim);
      SplitInjector splits = new SplitInjector(rig, client, copy, aim);
      HostInjector hosts = new HostInjector(rig, copy, aim);
      for (Fault fault : schedule.faults) {
        if (timeIsUp.getAsBoolean()) {
          break;
        } else if (fault.kind.isSplit()) {
          strike(splits::inject, fault, copy, aim);
        } else if (fault.kind.need == Kind.Need.LINUX) {
          strike(hosts::inject, fault, copy, aim);
        } else {
          strike(
              fault.kind.needsCluster() ? inCluster::inject : injector::inject, fault, copy, aim);
        }
      }
      if (clients != null) {
        clients.finish();
      }
      written = feeder.finish();
    }
    Journal.line("Sealing the input");
    client.seal(CopyJob.INPUT);
    copy.awaitEnd();
    List<Request> requests = clients == null ? List.of() : clients.check(written);
    History output = check(written);
    if (compactor != null) {
      Journal.line(compactor.check(written));
    }
    BatchStatements batches = new BatchStatements(rig, client, written);
    for (BatchFault fault : schedule.batchFaults) {
      if (!timeIsUp.getAsBoolean()) {
        count(fault.toString(), batches.run(fault));
      }
    }
    if (histories > 0) {
      try (HistoryFaults faults = new HistoryFaults(rig, client, schedule.seed, this::count)) {
        for (int cycle = 0; cycle < histories && !timeIsUp.getAsBoolean(); cycle++) {
          faults.cycle();
        }
      }
    }
    MaintenanceFaults upkeep = new MaintenanceFaults(rig, schedule.seed, this::count);
    for (int cycle = 0; cycle < maintenance && !timeIsUp.getAsBoolean(); cycle++) {
      upkeep.cycle();
    }
    long replays = rig.replays(client.scope());
    Journal.line(
        String.format(
            "Passed: %d faults, %d rows, %d replays", bitten.size(), output.rows(), replays));
    totals.passed(schedule, bitten, output, replays);
    totals.addStandstills(standstills);
    totals.addRequests(requests);
    // Pravega keeps them in its heap.
    client.delete(CopyJob.INPUT);
    IntStream.range(0, streams).mapToObj(CopyJob::output).forEach(client::delete);
  }

  @Override
  public void close() {
    try (client) {
      if (clients != null) {
        clients.close();
      }
    }
  }

  private void strike(
      Function<Fault, Optional<String>> injector, Fault fault, CopyJob copy, Aim aim) {
    try {
      recover(fault.name(), injector.apply(fault), copy, aim);
      if (atClients != null) {
        atClients.afterFault((kind, evidence) -> recover(kind, evidence, copy, aim));
      }
    } catch (RuntimeException e) {
      throw new IllegalStateException("At " + fault + ": " + e.getMessage(), e);
    }
  }

  private void recover(String kind, Optional<String> evidence, CopyJob copy, Aim aim) {
    copy.awaitProgress();
    aim.noteFlow();
    Duration standstill = aim.takeStandstill();
    count(kind, evidence.map(text -> text + "; " + standstill.toMillis() + " ms"));
    evidence.ifPresent(
        text -> standstills.computeIfAbsent(kind, none -> new ArrayList<>()).add(standstill));
  }

  private void count(String kind, Optional<String> evidence) {
    evidence.ifPresent(text -> bitten.add(kind));
    Journal.line("  " + kind + ": " + evidence.orElse("no effect seen, so not counted"));
  }

  private History check(int[] written) {
    History output = new History(written);
    long packed = 0;
    for (int stream = 0; stream < streams; stream++) {
      int own = stream;
      packed +=
          rig.format.forEachRow(
              client,
              CopyJob.output(stream),
              event -> output.add(event, key -> key % streams == own));
    }
    if (output.violations().isEmpty()) {
      rig.format.requirePacked(CopyJob.OUTPUT, packed);
      if (packed > 0) {
        Journal.line(packed + " of the output's rows are in events of columns");
      }
      return output;
    }
    List<String> ofInput = read(CopyJob.INPUT, written).violations();
    throw new IllegalStateException(
        "The output is wrong: "
            + String.join("\n  ", output.violations())
            + (ofInput.isEmpty() ? "\nThe input is right." : "\nSo is the input: " + ofInput));
  }

  private History read(String stream, int[] written) {
    History history = new History(written);
    rig.format.forEachRow(client, stream, history::add);
    return history;
  }
}
