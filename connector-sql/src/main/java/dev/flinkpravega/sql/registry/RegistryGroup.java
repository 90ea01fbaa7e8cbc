package dev.flinkpravega.sql.registry;

import static dev.flinkpravega.sql.registry.RegistryServer.JSON;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_MULT_CHOICE;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.sql.registry.RegistryServer.Reply;
import java.io.IOException;
import java.io.Serializable;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * One group of schemas in the registry. A failure of the registry causes a {@code
 * PravegaException}. An {@code IOException} always means a bad event.
 */
@Internal
public final class RegistryGroup implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int HTTP_EXPECTATION_FAILED = 417;

  private final RegistryServer server;
  private final String namespace;
  private final String id;
  private final @Nullable String type;

  /** Takes the format's options, without their prefix. It does no I/O. */
  public RegistryGroup(ReadableConfig options) {
    this(options, Duration.ZERO);
  }

  /** Creates a group whose calls retry for the given time while the registry is down. */
  RegistryGroup(ReadableConfig options, Duration patience) {
    server = new RegistryServer(options, patience);
    type =
        options
            .getOptional(RegistryOptions.TYPE)
            .map(String::strip)
            .filter(name -> !name.isEmpty())
            .orElse(null);
    namespace = options.getOptional(RegistryOptions.NAMESPACE).orElse("").strip();
    id = options.get(RegistryOptions.GROUP_ID).strip();
    if (id.isEmpty()) {
      throw new ValidationException("'pravega-registry.group-id' must name a group.");
    }
  }

  /** The schema that was added last; empty if there is none, or no such group. */
  public Optional<RegisteredSchema> latest() {
    return latestOfEachType().stream().findFirst();
  }

  /** The newest version of each of the group's event types, the most recently added first. */
  List<RegisteredSchema> latestOfEachType() {
    String action = "read the schemas of group '" + this + "'";
    Reply reply = send(action, "GET", "/schemas", null);
    List<RegisteredSchema> schemas = new ArrayList<>();
    if (reply.status != HTTP_NOT_FOUND) {
      expect(action, reply)
          .path("schemas")
          .forEach(json -> schemas.add(new RegisteredSchema(json)));
    }
    schemas.sort(Comparator.comparingInt(RegisteredSchema::id).reversed());
    return schemas;
  }

  /** The schema and codec behind the id in an event's header. */
  RegisteredSchema encoding(int encodingId) throws IOException {
    String action = "look up encoding " + encodingId + " of group '" + this + "'";
    Reply reply = send(action, "GET", "/encodings/" + encodingId, null);
    if (reply.status != HTTP_NOT_FOUND) {
      RegisteredSchema schema = new RegisteredSchema(expect(action, reply));
      if (!schema.isComplete()) {
        throw notARegistry(action, "the reply holds no schema");
      }
      return schema;
    }
    if (latest().isEmpty()) {
      // This is not reported as a bad event, because skipping bad events would then skip every row
      // of the stream.
      throw new UnrecoverableException(
          server.failure(action, "there is no such group, or it has no schema")
              + " Fix 'pravega-registry.namespace' and 'pravega-registry.group-id'.");
    }
    throw new IOException("Group '" + this + "' has no encoding " + encodingId + ".");
  }

  /** Adds the schema of a new table, and the group if it is missing. */
  public void register(SchemaFormat format, RowType rows) {
    register(SchemaDraft.anew(format, rows, latestOfEachType(), type));
  }

  /** The schema to write these rows with. */
  SchemaDraft draft(SchemaFormat format, RowType rows) {
    return SchemaDraft.extending(format, rows, latestOfEachType(), type);
  }

  /** Registers the schema and returns its version, or the existing version if the group has it. */
  JsonNode register(SchemaDraft draft) {
    // Adding a schema needs permission to change the group, even if the group already has it.
    return draft.registered().map(RegisteredSchema::version).orElseGet(() -> add(draft));
  }

  private JsonNode add(SchemaDraft draft) {
    String action = "add a schema to group '" + this + "'";
    ObjectNode schema = JSON.createObjectNode().put("type", draft.typeName());
    schema.putObject("serializationFormat").put("serializationFormat", draft.format().toString());
    schema.put("schemaData", draft.text().getBytes(UTF_8)).putObject("properties");
    Reply reply = send(action, "POST", "/schemas", schema);
    if (reply.status == HTTP_NOT_FOUND) {
      create(draft.format());
      reply = send(action, "POST", "/schemas", schema);
    }
    if (reply.status == HTTP_CONFLICT) {
      throw new UnrecoverableException(
          server.failure(action, "the group's compatibility policy forbids it")
              + " Give the table the columns of the group's latest schema, and make new ones"
              + " nullable. The schema was: "
              + draft.text());
    }
    if (reply.status == HTTP_EXPECTATION_FAILED) {
      throw new UnrecoverableException(
          server.failure(action, "the group does not take " + draft.format())
              + " Set 'pravega-registry.format' to the group's format.");
    }
    return expect(action, reply);
  }

  /** The id for the headers of events with this version and codec. */
  int encodingId(JsonNode version, Compression compression) {
    String action = "get an encoding id from group '" + this + "'";
    if (compression != Compression.NONE
        && !expect(action, send(action, "GET", "/codecTypes", null))
            .findValuesAsText("name")
            .contains(compression.codecType())) {
      ObjectNode codec = JSON.createObjectNode().put("name", compression.codecType());
      codec.putObject("properties");
      expect(action, send(action, "POST", "/codecTypes", codec));
    }
    ObjectNode request = JSON.createObjectNode().put("codecType", compression.codecType());
    request.set("versionInfo", version);
    JsonNode id = expect(action, send(action, "PUT", "/encodings", request)).path("encodingId");
    if (!id.isInt()) {
      throw new UnrecoverableException(server.failure(action, "the reply holds no encoding id"));
    }
    return id.intValue();
  }

  /**
   * Creates the group with the policy AllowAny, because a table that is dropped and created again
   * with other columns keeps its group.
   */
  private void create(SchemaFormat format) {
    String action = "create group '" + this + "'";
    ObjectNode request = JSON.createObjectNode().put("groupName", id);
    ObjectNode properties = request.putObject("groupProperties").put("allowMultipleTypes", false);
    properties.putObject("serializationFormat").put("serializationFormat", format.toString());
    properties.putObject("compatibility").put("policy", "AllowAny");
    properties.putObject("properties");
    Reply reply = server.send(action, "POST", "/v1/groups" + query(), request);
    if (reply.status != HTTP_CONFLICT) {
      expect(action, reply);
    }
  }

  private Reply send(String action, String method, String path, @Nullable JsonNode body) {
    return server.send(action, method, "/v1/groups/" + escape(id) + path + query(), body);
  }

  private String query() {
    return namespace.isEmpty() ? "" : "?namespace=" + escape(namespace);
  }

  private static String escape(String name) {
    return URLEncoder.encode(name, UTF_8).replace("+", "%20");
  }

  private JsonNode expect(String action, Reply reply) {
    if (reply.status >= HTTP_MULT_CHOICE) {
      throw notARegistry(action, "it answered with HTTP status " + reply.status);
    }
    return reply.body;
  }

  private UnrecoverableException notARegistry(String action, String reason) {
    return new UnrecoverableException(
        server.failure(action, reason)
            + " Check that the address is that of a Pravega schema registry.");
  }

  @Override
  public String toString() {
    return namespace.isEmpty() ? id : namespace + "/" + id;
  }
}
