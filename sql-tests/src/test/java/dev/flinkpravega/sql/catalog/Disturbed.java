package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.fail;

import dev.flinkpravega.client.history.EventSink;
import dev.flinkpravega.client.history.KeyedTable;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.codec.TableEncoding;
import dev.flinkpravega.sql.rewrite.TableEvents;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import dev.flinkpravega.sql.source.PravegaTableSource;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;

/** A statement that runs the next action after each of its looks at what others wrote. */
public final class Disturbed implements KeyedTable.Change {
  private final KeyedTable.Change change;
  private final Queue<Runnable> actions;

  public Disturbed(KeyedTable.Change change, Queue<Runnable> actions) {
    this.change = change;
    this.actions = actions;
  }

  /** That of table t. */
  public static TableDecoding decodingOf(CatalogSession session) throws Exception {
    TableEnvironment tables = session.sql().tables();
    CatalogTable table =
        (CatalogTable)
            tables.getCatalog("p").orElseThrow().getTable(new ObjectPath(session.scope(), "t"));
    PravegaTableSource source =
        (PravegaTableSource)
            new PravegaTableFactory()
                .createDynamicTableSource(
                    new FactoryUtil.DefaultDynamicTableContext(
                        ObjectIdentifier.of("p", session.scope(), "t"),
                        new ResolvedCatalogTable(table, tables.from("t").getResolvedSchema()),
                        Map.of(),
                        new Configuration(),
                        Disturbed.class.getClassLoader(),
                        false));
    return source.decoding();
  }

  /** Those of table t. Only one with a merge rule may have rows encoded. */
  public static TableEvents eventsOf(CatalogSession session) throws Exception {
    TableDecoding decoding = decodingOf(session);
    TableShape shape = decoding.shape();
    RowKey key = shape.routingKey(Optional.empty()).orElseThrow();
    return new TableEvents(
        decoding,
        shape.merges()
            ? TableEncoding.encoder(
                TableInternals.encodingContext(),
                shape,
                shape.encodingFormat("json", Map.of()),
                Map.of())
            : row -> fail("Every row has its event."),
        null,
        key,
        false);
  }

  @Override
  public boolean writeDifferences(EventSink out) {
    return change.writeDifferences(out);
  }

  @Override
  public void beforeCommit(EventSink out) {
    change.beforeCommit(out);
    actions.remove().run();
  }

  @Override
  public void afterCommit(long ownBytes) {
    change.afterCommit(ownBytes);
  }

  @Override
  public void close() {
    change.close();
  }
}
