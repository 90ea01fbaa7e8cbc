package dev.flinkpravega.benchmarks;

import io.trino.tpch.Customer;
import io.trino.tpch.CustomerGenerator;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItem;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.Order;
import io.trino.tpch.OrderGenerator;
import io.trino.tpch.Part;
import io.trino.tpch.PartGenerator;
import io.trino.tpch.PartSupplier;
import io.trino.tpch.PartSupplierGenerator;
import io.trino.tpch.Supplier;
import io.trino.tpch.SupplierGenerator;
import io.trino.tpch.TextPool;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;

/** Rows that compress as real ones do: TPC-H's line items, with their supplier as routing key. */
final class TpchRows {
  /** It has 1,000 suppliers and 600,000 line items. */
  private static final double SCALE = 0.1;

  private final Distributions words = Distributions.getDefaultDistributions();
  // The generator's own pool takes 300 MB and is never freed.
  private final TextPool texts = new TextPool(32 << 20, words);
  private final List<Column> columns = new ArrayList<>();
  private final List<Function<LineItem, Object>> values = new ArrayList<>();

  private TpchRows() {}

  /** Six columns. */
  static PreparedRows narrow() {
    TpchRows rows = new TpchRows();
    rows.add(TpchTable.LINE_ITEM, item -> item, "orderkey");
    rows.addKey();
    rows.add(TpchTable.LINE_ITEM, item -> item, "quantity extendedprice shipdate comment");
    return rows.prepare("TPC-H line items in 6 columns, about 130 bytes as JSON", 400_000);
  }

  /** Thirty columns: a line item with some of its order, customer, part and supplier. */
  static PreparedRows wide() {
    TpchRows rows = new TpchRows();
    rows.add(TpchTable.LINE_ITEM, item -> item, "orderkey partkey");
    rows.addKey();
    rows.add(
        TpchTable.LINE_ITEM,
        item -> item,
        "linenumber quantity extendedprice discount tax returnflag linestatus shipdate commitdate"
            + " receiptdate shipinstruct shipmode comment");
    rows.addJoined();
    return rows.prepare("joined TPC-H line items in 30 columns, about 1 KiB as JSON", 60_000);
  }

  private void addKey() {
    columns.add(Column.of(Shape.KEY, Column.Type.STRING));
    values.add(item -> StringData.fromString("s-" + item.getSupplierKey()));
  }

  private void addJoined() {
    Function<Long, Order> orders =
        index(new OrderGenerator(SCALE, 1, 4, words, texts), Order::getOrderKey);
    Function<Long, Customer> customers =
        index(new CustomerGenerator(SCALE, 1, 1, words, texts), Customer::getCustomerKey);
    Function<Long, Part> parts =
        index(new PartGenerator(SCALE, 1, 1, words, texts), Part::getPartKey);
    Function<Long, Supplier> suppliers =
        index(new SupplierGenerator(SCALE, 1, 1, words, texts), Supplier::getSupplierKey);
    Function<List<Long>, PartSupplier> offers =
        index(
            new PartSupplierGenerator(SCALE, 1, 1, texts),
            offer -> List.of(offer.getPartKey(), offer.getSupplierKey()));
    add(
        TpchTable.CUSTOMER,
        item -> customers.apply(orders.apply(item.getOrderKey()).getCustomerKey()),
        "c_name c_address c_phone c_comment");
    add(TpchTable.PART, item -> parts.apply(item.getPartKey()), "p_name p_type");
    add(TpchTable.SUPPLIER, item -> suppliers.apply(item.getSupplierKey()), "s_address s_comment");
    add(
        TpchTable.PART_SUPPLIER,
        item -> offers.apply(List.of(item.getPartKey(), item.getSupplierKey())),
        "ps_comment");
    add(
        TpchTable.ORDERS,
        item -> orders.apply(item.getOrderKey()),
        "o_orderdate o_orderpriority o_clerk o_comment o_totalprice");
  }

  private static <K, E> Function<K, E> index(Iterable<E> entities, Function<E, K> key) {
    Map<K, E> byKey = new HashMap<>();
    entities.forEach(entity -> byKey.put(key.apply(entity), entity));
    return wanted -> Objects.requireNonNull(byKey.get(wanted));
  }

  private <E extends TpchEntity> void add(
      TpchTable<E> table, Function<LineItem, E> join, String names) {
    for (String name : names.split(" ", -1)) {
      TpchColumn<E> column = table.getColumn(name);
      columns.add(Column.of(name, type(column)));
      values.add(item -> value(column, join.apply(item)));
    }
  }

  private PreparedRows prepare(String description, int count) {
    Iterable<LineItem> items = new LineItemGenerator(SCALE, 1, 1, words, texts);
    return new PreparedRows(
        description,
        List.copyOf(columns),
        StreamSupport.stream(items.spliterator(), false).map(this::row).iterator(),
        count);
  }

  private RowData row(LineItem item) {
    return GenericRowData.of(values.stream().map(value -> value.apply(item)).toArray());
  }

  /** What the generator gives as doubles is DECIMAL in TPC-H. */
  static Column.Type type(TpchColumn<?> column) {
    switch (column.getType().getBase()) {
      case IDENTIFIER:
        return Column.Type.BIGINT;
      case INTEGER:
        return Column.Type.INT;
      case DATE:
        return Column.Type.DATE;
      case DOUBLE:
        return Column.Type.MONEY;
      default:
        return Column.Type.STRING;
    }
  }

  /** In Flink's internal form. */
  static <E extends TpchEntity> Object value(TpchColumn<E> column, E entity) {
    switch (type(column)) {
      case BIGINT:
        return column.getIdentifier(entity);
      case INT:
        return column.getInteger(entity);
      case DATE:
        return column.getDate(entity);
      case MONEY:
        return DecimalData.fromUnscaledLong(
            Math.round(100 * column.getDouble(entity)), Column.MONEY_DIGITS, Column.MONEY_SCALE);
      default:
        return StringData.fromString(column.getString(entity));
    }
  }
}
