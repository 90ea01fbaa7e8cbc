package dev.flinkpravega.sql.registry;

import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.json.StrictJson;
import dev.flinkpravega.sql.schema.KnownFormat;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.Projection;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.format.ProjectableDecodingFormat;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.SerializationFormatFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Creates the format {@code pravega-registry}, which uses Flink's JSON format for JSON events. The
 * factory does no I/O.
 */
@Internal
public final class RegistryFormatFactory
    implements DeserializationFormatFactory, SerializationFormatFactory {
  private static final String JSON = KnownFormat.JSON.identifier();
  private static final Set<ConfigOption<?>> SECURITY =
      Set.of(
          PravegaOptions.SECURITY_AUTH_TYPE,
          PravegaOptions.SECURITY_AUTH_TOKEN,
          PravegaOptions.SECURITY_AUTH_TOKEN_FILE,
          PravegaOptions.SECURITY_TRUST_STORE,
          PravegaOptions.SECURITY_VALIDATE_HOSTNAME);

  @Override
  public String factoryIdentifier() {
    return RegistryOptions.FORMAT_NAME;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(RegistryOptions.URI, RegistryOptions.GROUP_ID);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    Set<ConfigOption<?>> options = new HashSet<>(SECURITY);
    options.addAll(
        List.of(
            RegistryOptions.NAMESPACE,
            RegistryOptions.FORMAT,
            RegistryOptions.TYPE,
            RegistryOptions.COMPRESSION));
    RegistryOptions.JSON.forEach(key -> options.add(text(key)));
    return options;
  }

  private static ConfigOption<String> text(String key) {
    return ConfigOptions.key(key).stringType().noDefaultValue();
  }

  @Override
  public Set<ConfigOption<?>> forwardOptions() {
    Set<ConfigOption<?>> options = new HashSet<>(SECURITY);
    options.add(RegistryOptions.URI);
    return options;
  }

  @Override
  public DecodingFormat<DeserializationSchema<RowData>> createDecodingFormat(
      DynamicTableFactory.Context table, ReadableConfig options) {
    FactoryUtil.validateFactoryOptions(this, options);
    // A reader may fetch a new schema in the middle of a job. It retries for this long, so that a
    // short outage of the registry does not restart the job.
    Duration patience =
        Configuration.fromMap(table.getCatalogTable().getOptions())
            .get(PravegaOptions.CONNECTION_TIMEOUT);
    RegistryGroup group = new RegistryGroup(options, patience);
    Map<String, String> jsonOptions = new HashMap<>();
    for (String key : RegistryOptions.JSON) {
      options.getOptional(text(key)).ifPresent(value -> jsonOptions.put(key, value));
    }
    DecodingFormat<DeserializationSchema<RowData>> json =
        FactoryUtil.discoverFactory(
                table.getClassLoader(), DeserializationFormatFactory.class, JSON)
            .createDecodingFormat(table, options);
    return new ProjectableDecodingFormat<>() {
      @Override
      public DeserializationSchema<RowData> createRuntimeDecoder(
          DynamicTableSource.Context context, DataType physical, int[][] projection) {
        // Avro and JSON fields are both matched by name, so a projection is just a narrower row.
        DataType produced = Projection.of(projection).project(physical);
        RowType rows = (RowType) produced.getLogicalType();
        return new RegistryDecoder(
            group,
            rows,
            context.createTypeInformation(produced),
            StrictJson.before(
                json.createRuntimeDecoder(context, produced), rows, jsonOptions, true));
      }

      @Override
      public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
      }
    };
  }

  @Override
  public EncodingFormat<SerializationSchema<RowData>> createEncodingFormat(
      DynamicTableFactory.Context table, ReadableConfig options) {
    FactoryUtil.validateFactoryOptions(this, options);
    RegistryGroup group = new RegistryGroup(options);
    Compression compression = options.get(RegistryOptions.COMPRESSION);
    EncodingFormat<SerializationSchema<RowData>> json =
        options.get(RegistryOptions.FORMAT) == SchemaFormat.AVRO
            ? null
            : FactoryUtil.discoverFactory(
                    table.getClassLoader(), SerializationFormatFactory.class, JSON)
                .createEncodingFormat(table, options);
    return new EncodingFormat<>() {
      @Override
      public SerializationSchema<RowData> createRuntimeEncoder(
          DynamicTableSink.Context context, DataType physical) {
        RowType rows = (RowType) physical.getLogicalType();
        if (json != null) {
          return new RegistryEncoder(
              group, rows, compression, json.createRuntimeEncoder(context, physical));
        }
        SchemaDraft.anew(SchemaFormat.AVRO, rows, List.of(), null); // Refuses before a job starts.
        return new RegistryEncoder(group, rows, compression, null);
      }

      @Override
      public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
      }
    };
  }
}
