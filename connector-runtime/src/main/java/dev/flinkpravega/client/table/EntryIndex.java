package dev.flinkpravega.client.table;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import io.netty.buffer.Unpooled;
import io.pravega.client.connection.impl.RawClient;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.tables.TableKey;
import io.pravega.client.tables.Version;
import io.pravega.shared.protocol.netty.ConnectionFailedException;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.WireCommands;
import io.pravega.shared.security.auth.AccessOperation;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Asks a key-value table's index which version a conditional update must name.
 *
 * <p>The version is the entry's offset in its segment. When Pravega's table compaction moves an
 * entry, a read still returns the old offset. Only a listing of keys returns the new one, and the
 * Pravega client's listing drops it.
 */
final class EntryIndex {
  private final PravegaConnection connection;
  private final Controller controller;
  private final StreamName table;

  EntryIndex(PravegaConnection connection, Controller controller, StreamName table) {
    this.connection = connection;
    this.controller = controller;
    this.table = table;
  }

  /** Empty if the key has no entry. An {@link EntryTable} has one segment. */
  Optional<Version> versionOf(TableKey key) {
    return connection.request(
        "read the index of key-value table '" + table + "'",
        () ->
            controller
                .getCurrentSegmentsForKeyValueTable(table.scope(), table.name())
                .thenCompose(all -> ask(all.getSegments().iterator().next(), key)));
  }

  private CompletableFuture<Optional<Version>> ask(Segment segment, TableKey key) {
    String name = segment.getKVTScopedName();
    return DelegationTokenProviderFactory.create(
            controller, table.scope(), table.name(), AccessOperation.READ_WRITE)
        .retrieveToken()
        .thenCompose(
            token ->
                controller
                    .getEndpointForSegment(name)
                    .thenCompose(store -> listKey(store, name, token, key)))
        .thenApply(reply -> version(segment, reply));
  }

  private CompletableFuture<Reply> listKey(
      PravegaNodeUri store, String segment, String token, TableKey key) {
    WireCommands.TableIteratorArgs onlyThisKey =
        new WireCommands.TableIteratorArgs(
            Unpooled.EMPTY_BUFFER,
            Unpooled.EMPTY_BUFFER,
            Unpooled.wrappedBuffer(key.getPrimaryKey().duplicate()),
            Unpooled.wrappedBuffer(key.getPrimaryKey().duplicate()));
    RawClient client = new RawClient(store, connection.pool());
    long id = client.getFlow().getNextSequenceNumber();
    return client
        .sendRequest(id, new WireCommands.ReadTableKeys(id, segment, token, 1, onlyThisKey))
        .whenComplete((reply, failure) -> client.close());
  }

  private static Optional<Version> version(Segment segment, Reply reply) {
    if (!(reply instanceof WireCommands.TableKeysRead)) {
      throw new CompletionException(new ConnectionFailedException("Unexpected reply " + reply));
    }
    return ((WireCommands.TableKeysRead) reply)
        .getKeys().stream()
            .findFirst()
            .map(key -> Version.fromString(segment.getSegmentId() + ":" + key.getKeyVersion()));
  }
}
