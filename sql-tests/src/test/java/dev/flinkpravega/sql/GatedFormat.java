package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.DataType;

/** JSON, whose decoders wait at an event with the word "gate" for as long as a test says. */
public final class GatedFormat implements DeserializationFormatFactory {
  static final String NAME = "gated-json";

  private static final AtomicInteger WAITING = new AtomicInteger();
  private static volatile CountDownLatch gate = new CountDownLatch(0);

  static void close() {
    gate = new CountDownLatch(1);
  }

  static void open() {
    gate.countDown();
  }

  static int waiting() {
    return WAITING.get();
  }

  @Override
  public DecodingFormat<DeserializationSchema<RowData>> createDecodingFormat(
      DynamicTableFactory.Context table, ReadableConfig options) {
    DecodingFormat<DeserializationSchema<RowData>> json =
        FactoryUtil.discoverFactory(
                table.getClassLoader(), DeserializationFormatFactory.class, "json")
            .createDecodingFormat(table, new Configuration());
    return new DecodingFormat<>() {
      @Override
      public DeserializationSchema<RowData> createRuntimeDecoder(
          DynamicTableSource.Context context, DataType type) {
        return new Decoder(json.createRuntimeDecoder(context, type));
      }

      @Override
      public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
      }
    };
  }

  @Override
  public String factoryIdentifier() {
    return NAME;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  private static final class Decoder extends AbstractDeserializationSchema<RowData> {
    private static final long serialVersionUID = 1L;

    private final DeserializationSchema<RowData> json;

    Decoder(DeserializationSchema<RowData> json) {
      super(json.getProducedType());
      this.json = json;
    }

    @Override
    public void open(InitializationContext context) throws Exception {
      json.open(context);
    }

    @Override
    public RowData deserialize(byte[] event) throws IOException {
      if (new String(event, UTF_8).contains("gate")) {
        WAITING.incrementAndGet();
        try {
          gate.await();
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
        } finally {
          WAITING.decrementAndGet();
        }
      }
      List<RowData> rows = new ArrayList<>();
      json.deserialize(event, new ListCollector<>(rows));
      return rows.get(0);
    }
  }
}
