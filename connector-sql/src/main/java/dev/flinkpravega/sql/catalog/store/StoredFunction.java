package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.FunctionLanguage;
import org.apache.flink.table.resource.ResourceType;
import org.apache.flink.table.resource.ResourceUri;

/** A function as a {@link Directory} stores it. Flink's own class differs between its versions. */
@Internal
public final class StoredFunction implements CatalogFunction {
  private final String className;
  private final FunctionLanguage language;
  private final List<ResourceUri> resources;
  private final Map<String, String> options;

  public StoredFunction(
      String className,
      FunctionLanguage language,
      List<ResourceUri> resources,
      Map<String, String> options) {
    this.className = className;
    this.language = language;
    this.resources = List.copyOf(resources);
    this.options = Map.copyOf(options);
  }

  @Override
  public String getClassName() {
    return className;
  }

  @Override
  public FunctionLanguage getFunctionLanguage() {
    return language;
  }

  @Override
  public List<ResourceUri> getFunctionResources() {
    return resources;
  }

  @Override
  public Map<String, String> getOptions() {
    return options;
  }

  @Override
  public CatalogFunction copy() {
    return this;
  }

  @Override
  public Optional<String> getDescription() {
    return Optional.empty();
  }

  @Override
  public Optional<String> getDetailedDescription() {
    return Optional.empty();
  }

  /** Implements a method of Flink 1.20's interface. */
  public boolean isGeneric() {
    return true;
  }

  void write(StoredWriter out) {
    out.putString(className).putString(language.name()).putInt(resources.size());
    resources.forEach(
        resource -> out.putString(resource.getResourceType().name()).putString(resource.getUri()));
    Fields.putMap(out, options);
  }

  static StoredFunction read(StoredReader in) throws IOException {
    String className = in.getString();
    FunctionLanguage language = in.getParsed(FunctionLanguage::valueOf);
    List<ResourceUri> resources = new ArrayList<>();
    for (int left = in.getCount(); left > 0; left--) {
      resources.add(new ResourceUri(in.getParsed(ResourceType::valueOf), in.getString()));
    }
    return new StoredFunction(className, language, resources, Fields.getMap(in));
  }
}
