package dev.flinkpravega.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Pravega's schema registry in a child process, which ends when it is closed or this JVM ends. It
 * keeps schemas in memory and listens on loopback. It needs the module local-pravega-registry on
 * the class path, without that module's dependencies.
 */
public final class LocalRegistry implements AutoCloseable {
  private static final String MAIN_CLASS = "dev.flinkpravega.local.registry.RegistryProcess";
  private static final String JARS = "/dev/flinkpravega/local/registry/classpath.txt";
  private static @Nullable LocalRegistry shared;

  private final ScratchDirectory directory = new ScratchDirectory("local-registry");
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final int port;
  private final int serializersPort = ChildProcess.freePort();
  private final @Nullable Security security;
  private final ChildProcess process;

  private LocalRegistry(int port, boolean secured) {
    this.port = port;
    Path home = directory.path();
    security = secured ? Security.generate(home) : null;
    List<String> command = new ArrayList<>(List.of(ChildProcess.jdkProgram("java"), "-Xmx256m"));
    command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
    command.add("-Dlogback.configurationFile=local-registry-logback.xml");
    try {
      command.addAll(List.of("-cp", LocalPravega.classPath(JARS), MAIN_CLASS));
      command.addAll(List.of(Integer.toString(port), Integer.toString(serializersPort)));
      if (security != null) {
        Path password = Files.writeString(home.resolve("password"), security.keyStorePassword());
        List.of(security.certificate(), security.keyStore(), password, security.accounts())
            .forEach(file -> command.add(file.toString()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Could not start the schema registry", e);
    }
    process =
        ChildProcess.start(
            "The schema registry",
            new ProcessBuilder(command).directory(home.toFile()),
            home.resolve("registry.log"));
    process.await("start", Duration.ofMinutes(2), () -> Files.exists(home.resolve("started")));
  }

  /** One registry for this JVM, started at the first call. Do not close it. */
  public static synchronized LocalRegistry shared() {
    if (shared == null) {
      shared = new LocalRegistry(ChildProcess.freePort(), false);
    }
    return shared;
  }

  /** A registry with TLS and passwords; see {@link #security}. Its groups cannot be used here. */
  public static LocalRegistry secured() {
    return new LocalRegistry(ChildProcess.freePort(), true);
  }

  public URI uri() {
    return URI.create((security == null ? "http" : "https") + "://localhost:" + port);
  }

  public Security security() {
    return Objects.requireNonNull(security, "This registry is not secured()");
  }

  /** A group as a program with Pravega's own serializers sees it. The namespace may be empty. */
  public Group group(String namespace, String name) {
    return new Group(namespace, name);
  }

  @Override
  public void close() {
    process.close();
    directory.close();
  }

  /** The codecs of Pravega's serializers. */
  public enum Codec {
    NONE("None"),
    GZIP("GzipCompressor"),
    SNAPPY("SnappyCompressor");

    private final String pravegaName;

    Codec(String pravegaName) {
      this.pravegaName = pravegaName;
    }
  }

  /** Writing makes the group if it is missing: backward compatible for Avro, and of one type. */
  public final class Group {
    private final String namespace;
    private final String name;

    private Group(String namespace, String name) {
      this.namespace = namespace;
      this.name = name;
    }

    /** The event for a value, which is given in Avro's JSON encoding. */
    public byte[] avro(String schema, Codec codec, String value) {
      return ask("avro", codec.pravegaName, schema, value);
    }

    public byte[] json(String schema, Codec codec, String value) {
      return ask("json", codec.pravegaName, schema, value);
    }

    /** An event's value as JSON text. */
    public String read(byte[] event) {
      return new String(ask("read", Base64.getEncoder().encodeToString(event)), UTF_8);
    }

    /** The text of every version, oldest first. */
    public List<String> schemas() {
      return List.of(new String(ask("schemas"), UTF_8).split("\0", -1));
    }

    private byte[] ask(String operation, String... arguments) {
      String body = String.join("\0", operation, namespace, name, String.join("\0", arguments));
      HttpRequest request =
          HttpRequest.newBuilder(URI.create("http://localhost:" + serializersPort))
              .timeout(Duration.ofMinutes(1))
              .POST(HttpRequest.BodyPublishers.ofString(body))
              .build();
      try {
        HttpResponse<byte[]> reply = http.send(request, HttpResponse.BodyHandlers.ofByteArray());
        if (reply.statusCode() != 200) {
          throw new IllegalStateException(new String(reply.body(), UTF_8));
        }
        return reply.body();
      } catch (IOException e) {
        throw new UncheckedIOException(process.log(), e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new IllegalStateException(e);
      }
    }
  }
}
