package dev.flinkpravega.sql.codec;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;

/** Implements nested projection: decodes single fields from inside a table's ROW columns. */
@Internal
public final class NestedFields implements EventDecoder<RowData> {
  private static final long serialVersionUID = 1L;

  private final EventDecoder<RowData> decoder;
  private final RowData.FieldGetter[][] steps;
  private final TypeInformation<RowData> type;

  private NestedFields(
      EventDecoder<RowData> decoder, RowData.FieldGetter[][] steps, TypeInformation<RowData> type) {
    this.decoder = decoder;
    this.steps = steps;
    this.type = type;
  }

  /**
   * Whether the table supports nested projection. It must be append-only, and no nullable ROW may
   * have a NOT NULL field: Flink would assume a value for that field even where the ROW is NULL.
   */
  public static boolean suit(TableShape shape) {
    return shape.kind() == TableShape.Kind.APPEND
        && shape.rowType().getChildren().stream()
            .noneMatch(
                column ->
                    TableInternals.hasNested(
                        column,
                        type ->
                            type.is(LogicalTypeRoot.ROW)
                                && type.isNullable()
                                && type.getChildren().stream()
                                    .anyMatch(field -> !field.isNullable())));
  }

  /** A decoder of rows that hold the fields at these paths and then this metadata. */
  public static EventDecoder<RowData> decoder(
      TableDecoding table, List<int[]> paths, List<String> metadataKeys) {
    List<Integer> columns =
        paths.stream().map(path -> path[0]).distinct().collect(Collectors.toList());
    TableDecoding narrow = table.withFields(narrowed(table.shape(), paths));
    DataType decoded = narrow.rowType(columns, metadataKeys);
    List<RowData.FieldGetter[]> steps = new ArrayList<>();
    List<DataType> types = new ArrayList<>();
    for (int field = 0; field < paths.size() + metadataKeys.size(); field++) {
      int[] path = field < paths.size() ? paths.get(field) : new int[1];
      int place =
          field < paths.size() ? columns.indexOf(path[0]) : columns.size() + field - paths.size();
      RowData.FieldGetter[] getters = new RowData.FieldGetter[path.length];
      DataType type = decoded;
      LogicalType declared = table.shape().rowType();
      for (int depth = 0; depth < path.length; depth++) {
        if (depth > 0) {
          declared = declared.getChildren().get(path[depth - 1]);
          place =
              DataType.getFieldNames(type)
                  .indexOf(((RowType) declared).getFieldNames().get(path[depth]));
        }
        type = type.getChildren().get(place);
        getters[depth] = RowData.createFieldGetter(type.getLogicalType().copy(true), place);
      }
      steps.add(getters);
      types.add(type);
    }
    return new NestedFields(
        narrow.decoder(columns, metadataKeys),
        steps.toArray(new RowData.FieldGetter[0][]),
        TableInternals.decodingContext()
            .createTypeInformation(DataTypes.ROW(types.toArray(new DataType[0])).notNull()));
  }

  /** The table's columns, without the nested fields that the format need not decode. */
  private static DataType narrowed(TableShape shape, List<int[]> paths) {
    List<DataTypes.Field> columns = new ArrayList<>(DataType.getFields(shape.columns()));
    for (int column = 0;
        column < columns.size() && (shape.knownFormat() == KnownFormat.JSON || shape.packsRows());
        column++) {
      DataTypes.Field field = columns.get(column);
      // A nested NOT NULL field is always checked, so its column is decoded whole.
      if (field.getDataType().getLogicalType().getChildren().stream()
          .noneMatch(inner -> TableInternals.hasNested(inner, type -> !type.isNullable()))) {
        columns.set(column, narrowed(field, inside(paths, column)));
      }
    }
    return DataTypes.ROW(columns).notNull();
  }

  private static DataTypes.Field narrowed(DataTypes.Field field, List<int[]> paths) {
    if (paths.isEmpty() || paths.stream().anyMatch(path -> path.length == 0)) {
      return field;
    }
    List<DataTypes.Field> all = DataType.getFields(field.getDataType());
    DataType row =
        DataTypes.ROW(
            paths.stream()
                .map(path -> path[0])
                .distinct()
                .sorted()
                .map(place -> narrowed(all.get(place), inside(paths, place)))
                .collect(Collectors.toList()));
    return DataTypes.FIELD(
        field.getName(), field.getDataType().getLogicalType().isNullable() ? row : row.notNull());
  }

  private static List<int[]> inside(List<int[]> paths, int place) {
    return paths.stream()
        .filter(path -> path[0] == place)
        .map(path -> Arrays.copyOfRange(path, 1, path.length))
        .collect(Collectors.toList());
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws Exception {
    List<RowData> rows = new ArrayList<>(1);
    decoder.decode(event, FlinkInternals.collectingInto(rows));
    rows.removeIf(Objects::isNull);
    for (RowData row : rows) {
      GenericRowData result = new GenericRowData(steps.length);
      for (int field = 0; field < steps.length; field++) {
        Object value = row;
        for (RowData.FieldGetter step : steps[field]) {
          value = value == null ? null : step.getFieldOrNull((RowData) value);
        }
        result.setField(field, value);
      }
      out.collect(result);
    }
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return type;
  }
}
