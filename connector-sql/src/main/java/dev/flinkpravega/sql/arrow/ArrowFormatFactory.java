package dev.flinkpravega.sql.arrow;

import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.KnownFormat;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.SerializationFormatFactory;
import org.apache.flink.table.types.DataType;

/**
 * Registers {@code 'format' = 'pravega-arrow'} with Flink. The connector runs the format itself,
 * through {@link ArrowFormat}, because Flink's formats write one event for each row and know
 * nothing of segments.
 */
@Internal
public final class ArrowFormatFactory
    implements DeserializationFormatFactory, SerializationFormatFactory {
  private static final ConfigOption<String> COMPRESSION = compression("");

  /** The compression option with the format's prefix, as a table spells it. */
  static final ConfigOption<String> TABLE_COMPRESSION =
      compression(KnownFormat.ARROW.identifier() + ".");

  private static ConfigOption<String> compression(String prefix) {
    return ConfigOptions.key(prefix + "compression")
        .stringType()
        .defaultValue("zstd")
        .withDescription("How new events are compressed: zstd, lz4 or none.");
  }

  @Override
  public String factoryIdentifier() {
    return KnownFormat.ARROW.identifier();
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of(COMPRESSION);
  }

  @Override
  public Set<ConfigOption<?>> forwardOptions() {
    return Set.of(COMPRESSION);
  }

  @Override
  public DecodingFormat<DeserializationSchema<RowData>> createDecodingFormat(
      DynamicTableFactory.Context context, ReadableConfig options) {
    FactoryUtil.validateFactoryOptions(this, options);
    return new Declared();
  }

  @Override
  public EncodingFormat<SerializationSchema<RowData>> createEncodingFormat(
      DynamicTableFactory.Context context, ReadableConfig options) {
    FactoryUtil.validateFactoryOptions(this, options);
    return new Declared();
  }

  private static final class Declared
      implements DecodingFormat<DeserializationSchema<RowData>>,
          EncodingFormat<SerializationSchema<RowData>> {
    @Override
    public ChangelogMode getChangelogMode() {
      return ChangelogMode.insertOnly();
    }

    @Override
    public DeserializationSchema<RowData> createRuntimeDecoder(
        DynamicTableSource.Context context, DataType row) {
      throw otherConnector();
    }

    @Override
    public SerializationSchema<RowData> createRuntimeEncoder(
        DynamicTableSink.Context context, DataType row) {
      throw otherConnector();
    }

    private static ValidationException otherConnector() {
      return OptionReader.refusal(
          "Format 'pravega-arrow' works only with 'connector' = 'pravega'. Choose another 'format'.");
    }
  }
}
