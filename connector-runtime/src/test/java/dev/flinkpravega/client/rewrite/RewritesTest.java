package dev.flinkpravega.client.rewrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An overwrite whose job dies at each step, and what the next user of the stream makes of it. */
@Tag("extended")
class RewritesTest {
  private static final String RECORD_V1 =
      "AQAAAAAAAAADAAAAJDAwMDAwMDAwLTAwMDAtMDAwNi0wMDAwLTAwMDAwMDAwMDAwNwAAAAlvdmVyd3JpdGUBAAAABG5leHQAAAAkMDAwMDAwMDAtMDAwMC0wMDAxLTAwMDAtMDAwMDAwMDAwMDAyAQAAAAEAAAAAAAAAAwAAAAAAAAAoAAAAAAAAAAUAAAABAAAAAAAAAAMAAAAAAAAAFAAAAAEAAAAkMDAwMDAwMDAtMDAwMC0wMDA2LTAwMDAtMDAwMDAwMDAwMDA3ZJo0UQ==";

  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()));
  private final StreamName stream = StreamName.of(client.scope(), "s");
  private final Rewrites rewrites = new Rewrites(connection, stream);
  private final Overwrites overwrites = new Overwrites(connection);
  private final Transactions transactions =
      new Transactions(connection, stream, Duration.ofSeconds(30));

  @BeforeEach
  void fill() {
    client.createStream("s", 2);
    client.write("s", "old");
  }

  @AfterEach
  void close() {
    transactions.close();
    rewrites.close();
    connection.close();
    client.close();
  }

  static UUID holding(PravegaConnection connection, Transactions transactions, String event)
      throws InterruptedException {
    Transactions.Open open = connection.await("begin", transactions.begin());
    EventBatch batch = new EventBatch(64);
    batch.add(0.5, event.getBytes(StandardCharsets.UTF_8));
    transactions.append(open, List.of(batch));
    return open.id();
  }

  private UUID claimed(Rewrite rewrite) throws Exception {
    UUID transaction = holding(connection, transactions, "new");
    rewrites.claim(rewrite, transaction, () -> {});
    return transaction;
  }

  @Test
  void readerFinishesAnOverwriteThatDiedAfterItsCommit() throws Exception {
    Rewrite rewrite = rewrites.begin(true);
    UUID transaction = claimed(rewrite);
    transactions.commit(transaction);
    transactions.whenVisible(transaction).get();
    assertThat(client.readAll("s")).containsExactlyInAnyOrder("old", "new");
    assertThat(overwrites.begun(stream).get()).isEqualTo(1);

    assertThat(overwrites.settled(stream)).isEqualTo(1);

    assertThat(client.readAll("s")).containsExactly("new");
    assertThat(rewrites.isDone(rewrite)).isTrue();
    assertThatThrownBy(() -> rewrite.checkReadable(connection))
        .hasMessageContaining("do not run it again");
  }

  @Test
  void overwriteThatDiedBeforeItsCommitNeverTakesEffect() throws Exception {
    Rewrite rewrite = rewrites.begin(true);
    UUID transaction = claimed(rewrite);
    assertThat(overwrites.settled(stream)).isZero();
    assertThat(overwrites.begun(stream).get()).isZero();

    assertThat(rewrites.isDone(rewrite)).isFalse();

    assertThat(transactions.commit(transaction)).isFalse();
    assertThat(client.readAll("s")).containsExactly("old");
    assertThat(new StreamAdmin(connection).tags(stream).get()).isEmpty();
  }

  @Test
  void ofStatementsThatCommitAtOnceExactlyOneOverwrites() throws Exception {
    List<CompletableFuture<Optional<String>>> outcomes = new ArrayList<>();
    List<Rewrite> begun = List.of(rewrites.begin(true), rewrites.begin(true), rewrites.begin(true));
    for (Rewrite rewrite : begun) {
      UUID transaction = holding(connection, transactions, rewrite.id);
      outcomes.add(
          CompletableFuture.supplyAsync(
              () -> {
                try (Rewrites own = new Rewrites(connection, stream)) {
                  return Optional.of(rewrite.id).filter(id -> commit(own, rewrite, transaction));
                }
              },
              task -> new Thread(task).start()));
    }
    List<String> winners =
        outcomes.stream().flatMap(outcome -> outcome.join().stream()).collect(Collectors.toList());

    assertThat(winners).hasSize(1).isEqualTo(client.readAll("s"));
    assertThat(overwrites.settled(stream)).isEqualTo(1);
  }

  private static boolean commit(Rewrites rewrites, Rewrite rewrite, UUID transaction) {
    try {
      return rewrites.commit(rewrite, transaction, () -> {});
    } catch (UnrecoverableException e) {
      assertThat(e).hasMessageContaining("changed nothing");
      return false;
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  @Test
  void overwriteKeepsTheSegmentsOfAStreamThatWasScaledByHand() throws Exception {
    Rewrite rewrite = rewrites.begin(true);
    UUID transaction = holding(connection, transactions, "new");
    client.scale("s", 3);
    client.write("s", "meanwhile");

    assertThat(rewrites.commit(rewrite, transaction, () -> {})).isTrue();

    assertThat(client.readAll("s")).containsExactlyInAnyOrder("meanwhile", "new");
    assertThat(client.segments("s")).hasSize(3);
  }

  @Test
  void forgottenTransactionIsDecidedByTheStreamOrElseByTheOperator() throws Exception {
    rewrites.claim(rewrites.begin(true), holding(connection, transactions, "unused"), () -> {});
    forgetTheTransaction();
    assertThat(overwrites.settled(stream)).as("nothing came after its start").isZero();

    claimed(rewrites.begin(true));
    forgetTheTransaction();
    client.write("s", "whose?");
    assertThatThrownBy(() -> overwrites.settled(stream)).hasMessageContaining("'overwrite', TRUE");
    assertThat(client.readAll("s")).hasSize(2);

    assertThat(rewrites.settle(true)).isTrue();
    assertThat(client.readAll("s")).containsExactly("whose?");
    assertThat(rewrites.settle(true)).isFalse();
  }

  /** Puts a transaction that Pravega has never heard of in the place of the claimed one. */
  private void forgetTheTransaction() throws IOException {
    try (EntryTable table =
        EntryTable.create(connection, StreamName.of(client.scope(), Rewrites.TABLE))) {
      EntryTable.Entry entry = table.get("s").orElseThrow();
      RewriteRecord record = RewriteRecord.fromBytes(stream, entry.value());
      RewriteRecord.Claim claim = record.claim;
      UUID unknown = new UUID(claim.transaction.getMostSignificantBits(), Long.MAX_VALUE);
      table.replace(
          entry,
          record
              .with(
                  new RewriteRecord.Claim(
                      claim.statement, unknown, true, claim.start, claim.number))
              .toBytes());
      new StreamAdmin(connection)
          .retag(stream, tags -> OverwriteMark.announcing(tags, unknown, claim.number));
    }
  }

  @Test
  void recordAndMarkOfVersion1AreWrittenAndRead() throws IOException {
    UUID transaction = new UUID(1, 2);
    RewriteRecord record =
        new RewriteRecord(3)
            .after(
                new RewriteRecord.Claim(
                    "overwrite", transaction, true, new Cut(stream, Map.of()), 4))
            .compacting(List.of(new UUID(6, 7)))
            .copiedUntil(new Cut(stream, Map.of(3L, 20L)))
            .with(
                new RewriteRecord.Claim(
                    "next", transaction, true, new Cut(stream, Map.of(3L, 40L)), 5));
    assertThat(Base64.getEncoder().encodeToString(record.toBytes())).isEqualTo(RECORD_V1);
    assertThat(RewriteRecord.fromBytes(stream, Base64.getDecoder().decode(RECORD_V1)))
        .usingRecursiveComparison()
        .isEqualTo(record);

    Set<String> tags = OverwriteMark.announcing(Set.of("theirs"), transaction, 5);
    assertThat(tags)
        .containsExactlyInAnyOrder(
            "theirs", "flink-overwrites-1:4:00000000-0000-0001-0000-000000000002");
    assertThat(OverwriteMark.concluding(tags, transaction, 5))
        .containsExactlyInAnyOrder("theirs", "flink-overwrites-1:5");
  }
}
