package dev.flinkpravega.sql.catalog;

import java.util.List;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogModel;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.PartitionNotExistException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.expressions.Expression;

/** Implements the catalog methods for partitions and models, which this catalog does not store. */
abstract class RefusingCatalog implements Catalog {
  private static final String PARTITIONS = "partitions";

  final String name;

  RefusingCatalog(String name) {
    this.name = name;
  }

  final CatalogException unsupported(String what) {
    return new CatalogException("The Pravega catalog '" + name + "' does not store " + what + ".");
  }

  /** Throws, because an empty list would make the planner read nothing. */
  @Override
  public List<CatalogPartitionSpec> listPartitions(ObjectPath table) {
    throw unsupported(PARTITIONS);
  }

  @Override
  public List<CatalogPartitionSpec> listPartitions(ObjectPath table, CatalogPartitionSpec spec) {
    throw unsupported(PARTITIONS);
  }

  @Override
  public List<CatalogPartitionSpec> listPartitionsByFilter(
      ObjectPath table, List<Expression> filters) {
    throw unsupported(PARTITIONS);
  }

  @Override
  public boolean partitionExists(ObjectPath table, CatalogPartitionSpec spec) {
    return false;
  }

  @Override
  public CatalogPartition getPartition(ObjectPath table, CatalogPartitionSpec spec)
      throws PartitionNotExistException {
    throw new PartitionNotExistException(name, table, spec);
  }

  @Override
  public void createPartition(
      ObjectPath table, CatalogPartitionSpec spec, CatalogPartition partition, boolean ignore) {
    throw unsupported(PARTITIONS);
  }

  @Override
  public void alterPartition(
      ObjectPath table, CatalogPartitionSpec spec, CatalogPartition partition, boolean ignore) {
    throw unsupported(PARTITIONS);
  }

  @Override
  public void dropPartition(ObjectPath table, CatalogPartitionSpec spec, boolean ignore) {
    throw unsupported(PARTITIONS);
  }

  @Override
  public CatalogTableStatistics getPartitionStatistics(
      ObjectPath table, CatalogPartitionSpec spec) {
    return CatalogTableStatistics.UNKNOWN;
  }

  @Override
  public CatalogColumnStatistics getPartitionColumnStatistics(
      ObjectPath table, CatalogPartitionSpec spec) {
    return CatalogColumnStatistics.UNKNOWN;
  }

  @Override
  public void alterPartitionStatistics(
      ObjectPath table,
      CatalogPartitionSpec spec,
      CatalogTableStatistics statistics,
      boolean ignore) {
    throw unsupported(PARTITIONS);
  }

  @Override
  public void alterPartitionColumnStatistics(
      ObjectPath table,
      CatalogPartitionSpec spec,
      CatalogColumnStatistics statistics,
      boolean ignore) {
    throw unsupported(PARTITIONS);
  }

  @Override
  public void createModel(ObjectPath path, CatalogModel model, boolean ignore) {
    throw unsupported("models. Use CREATE TEMPORARY MODEL, or another catalog");
  }
}
