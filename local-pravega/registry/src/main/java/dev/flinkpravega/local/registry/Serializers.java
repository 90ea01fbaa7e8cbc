package dev.flinkpravega.local.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.pravega.schemaregistry.client.SchemaRegistryClient;
import io.pravega.schemaregistry.client.SchemaRegistryClientConfig;
import io.pravega.schemaregistry.client.SchemaRegistryClientFactory;
import io.pravega.schemaregistry.contract.data.Compatibility;
import io.pravega.schemaregistry.contract.data.SerializationFormat;
import io.pravega.schemaregistry.serializer.avro.schemas.AvroSchema;
import io.pravega.schemaregistry.serializer.json.schemas.JSONSchema;
import io.pravega.schemaregistry.serializer.shared.codec.Codecs;
import io.pravega.schemaregistry.serializer.shared.impl.SerializerConfig;
import io.pravega.schemaregistry.serializers.SerializerFactory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.DecoderFactory;

/**
 * Lends Pravega's own serializers to tests, which thus need none of their libraries. A request is
 * an operation, a namespace, a group and the operation's arguments, separated by zero bytes.
 */
final class Serializers {
  private final URI registry;
  private final Map<String, SchemaRegistryClient> clients = new HashMap<>();

  Serializers(URI registry) {
    this.registry = registry;
  }

  void serve(int port) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    server.createContext("/", this::handle);
    server.start();
  }

  private void handle(HttpExchange exchange) throws IOException {
    int status = 200;
    byte[] reply;
    try {
      reply = answer(new String(exchange.getRequestBody().readAllBytes(), UTF_8).split("\0", -1));
    } catch (IOException | RuntimeException e) {
      status = 400;
      reply = e.toString().getBytes(UTF_8);
    }
    exchange.sendResponseHeaders(status, 0);
    exchange.getResponseBody().write(reply);
    exchange.close();
  }

  private byte[] answer(String[] request) throws IOException {
    SchemaRegistryClient client =
        clients.computeIfAbsent(
            request[1],
            namespace ->
                SchemaRegistryClientFactory.withNamespace(
                    namespace.isEmpty() ? null : namespace,
                    SchemaRegistryClientConfig.builder().schemaRegistryUri(registry).build()));
    SerializerConfig.SerializerConfigBuilder config =
        SerializerConfig.builder().groupId(request[2]).registryClient(client);
    switch (request[0]) {
      case "schemas":
        return client.getSchemaVersions(request[2], null).stream()
            .map(version -> new String(bytes(version.getSchemaInfo().getSchemaData()), UTF_8))
            .collect(Collectors.joining("\0"))
            .getBytes(UTF_8);
      case "read":
        ByteBuffer event = ByteBuffer.wrap(Base64.getDecoder().decode(request[3]));
        return SerializerFactory.deserializeAsJsonString(config.build())
            .deserialize(event)
            .getBytes(UTF_8);
      default:
        config
            .registerSchema(true)
            .registerCodec(!request[3].equals("None"))
            .encoder(Codecs.valueOf(request[3]).getCodec());
        return bytes(
            request[0].equals("avro")
                ? avro(config, request[4], request[5])
                : json(config, request[4], request[5]));
    }
  }

  private static ByteBuffer avro(
      SerializerConfig.SerializerConfigBuilder config, String schemaText, String value)
      throws IOException {
    Schema schema = new Schema.Parser().parse(schemaText);
    Object record =
        new GenericDatumReader<>(schema)
            .read(null, DecoderFactory.get().jsonDecoder(schema, value));
    config.createGroup(SerializationFormat.Avro, Compatibility.backward(), false);
    return SerializerFactory.avroSerializer(config.build(), AvroSchema.of(schema))
        .serialize(record);
  }

  private static ByteBuffer json(
      SerializerConfig.SerializerConfigBuilder config, String schema, String value)
      throws IOException {
    config.createGroup(SerializationFormat.Json, Compatibility.allowAny(), false);
    return SerializerFactory.jsonSerializer(
            config.build(), JSONSchema.of("Event", schema, JsonNode.class))
        .serialize(new ObjectMapper().readTree(value));
  }

  private static byte[] bytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }
}
