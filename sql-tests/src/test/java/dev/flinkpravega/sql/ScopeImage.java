package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.KeyValueTableFactory;
import io.pravega.client.connection.impl.ConnectionPool;
import io.pravega.client.connection.impl.RawClient;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.client.segment.impl.ConditionalOutputStream;
import io.pravega.client.segment.impl.ConditionalOutputStreamFactoryImpl;
import io.pravega.client.segment.impl.EventSegmentReader;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.segment.impl.SegmentInputStreamFactoryImpl;
import io.pravega.client.segment.impl.SegmentMetadataClient;
import io.pravega.client.segment.impl.SegmentMetadataClientFactoryImpl;
import io.pravega.client.stream.EventWriterConfig;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import io.pravega.client.stream.impl.AbstractClientFactoryImpl;
import io.pravega.client.stream.impl.StreamCutImpl;
import io.pravega.client.stream.impl.StreamSegments;
import io.pravega.client.tables.Insert;
import io.pravega.client.tables.KeyValueTable;
import io.pravega.client.tables.KeyValueTableClientConfiguration;
import io.pravega.client.tables.KeyValueTableConfiguration;
import io.pravega.client.tables.TableKey;
import io.pravega.shared.NameUtils;
import io.pravega.shared.protocol.netty.WireCommands;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Copies a scope to a text file and back, with Pravega's own client: each event at its offset, the
 * streams' tags and histories, and the entries of key-value tables. It is for streams that never
 * scaled.
 *
 * <pre>
 * stream NAME SEGMENTS TAG...
 * segment STREAM ID FIRST-OFFSET EVENT...
 * history STREAM EVENT...
 * table NAME KEY:VALUE...
 * </pre>
 *
 * Events, keys and values are in base64.
 */
final class ScopeImage {
  private static final int EVENT_HEADER = 8;
  private static final int KEY_LENGTH = 32;

  private final PlainClient pravega;
  private final Controller controller;
  private final ConnectionPool connections;
  private final String scope;

  ScopeImage(PlainClient pravega) {
    this.pravega = pravega;
    controller = pravega.controller();
    connections = ((AbstractClientFactoryImpl) pravega.clientFactory()).getConnectionPool();
    scope = pravega.scope();
  }

  void save(Path file) throws Exception {
    List<String> lines = new ArrayList<>();
    for (String stream : pravega.streams()) {
      Map<Long, List<String>> events = pravega.readBySegment(stream);
      Map<Segment, Long> head = controller.getSegmentsAtTime(pravega.stream(stream), 0).join();
      List<String> words = new ArrayList<>(List.of("stream", stream, "" + events.size()));
      words.addAll(controller.getStreamConfiguration(scope, stream).join().getTags());
      lines.add(String.join(" ", words));
      events.forEach(
          (id, texts) -> {
            long first = head.get(new Segment(scope, stream, id));
            StringBuilder line = new StringBuilder("segment " + stream + " " + id + " " + first);
            texts.forEach(text -> line.append(' ').append(encode(UTF_8.encode(text))));
            lines.add(line.toString());
          });
      lines.add(historyOf(stream));
    }
    controller
        .listKeyValueTables(scope)
        .asIterator()
        .forEachRemaining(table -> lines.add(entriesOf(table.getKeyValueTableName())));
    Files.write(file, lines);
  }

  private String historyOf(String stream) throws Exception {
    StringBuilder line = new StringBuilder("history " + stream);
    Segment segment = historySegment(stream);
    try (SegmentMetadataClient metadata =
            new SegmentMetadataClientFactoryImpl(controller, connections)
                .createSegmentMetadataClient(
                    segment, DelegationTokenProviderFactory.createWithEmptyToken());
        EventSegmentReader reader =
            new SegmentInputStreamFactoryImpl(controller, connections)
                .createEventReaderForSegment(segment)) {
      for (long end = metadata.getSegmentInfo().join().getWriteOffset();
          reader.getOffset() < end; ) {
        line.append(' ').append(encode(reader.read()));
      }
    }
    return line.toString();
  }

  private void fillHistory(String stream, List<String> entries) throws Exception {
    Segment segment = historySegment(stream);
    try (ConditionalOutputStream out =
        new ConditionalOutputStreamFactoryImpl(controller, connections)
            .createConditionalOutputStream(
                segment,
                DelegationTokenProviderFactory.createWithEmptyToken(),
                EventWriterConfig.builder().build())) {
      long length = 0;
      for (String entry : entries) {
        assertThat(out.write(decode(entry), length)).as("an append to %s", segment).isTrue();
        length += EVENT_HEADER + decode(entry).remaining();
      }
    }
  }

  /** Makes it if it is missing. An empty one is the same as none. */
  private Segment historySegment(String stream) {
    Segment segment = new Segment(scope, stream, NameUtils.computeSegmentId(0, Integer.MAX_VALUE));
    try (RawClient store = new RawClient(controller, connections, segment)) {
      long id = store.getFlow().getNextSequenceNumber();
      store
          .sendRequest(
              id,
              new WireCommands.CreateSegment(
                  id, segment.getScopedName(), WireCommands.CreateSegment.NO_SCALE, 0, "", 0))
          .join();
    }
    return segment;
  }

  private String entriesOf(String name) {
    StringBuilder line = new StringBuilder("table " + name);
    try (KeyValueTableFactory tables = tables();
        KeyValueTable table = open(tables, name)) {
      table
          .iterator()
          .maxIterationSize(100)
          .all()
          .entries()
          .asIterator()
          .forEachRemaining(
              page ->
                  page.getItems()
                      .forEach(
                          entry ->
                              line.append(' ')
                                  .append(encode(entry.getKey().getPrimaryKey()))
                                  .append(':')
                                  .append(encode(entry.getValue()))));
    }
    return line.toString();
  }

  void load(Path file) throws Exception {
    Map<String, Map<Segment, Long>> heads = new HashMap<>();
    for (String line : Files.readAllLines(file)) {
      List<String> words = List.of(line.split(" "));
      String name = words.get(1);
      if (words.get(0).equals("stream")) {
        pravega.createStream(
            name,
            StreamConfiguration.builder()
                .scalingPolicy(ScalingPolicy.fixed(Integer.parseInt(words.get(2))))
                .tags(words.subList(3, words.size()))
                .build());
      } else if (words.get(0).equals("segment")) {
        Segment segment = new Segment(scope, name, Long.parseLong(words.get(2)));
        long first = Long.parseLong(words.get(3));
        heads.computeIfAbsent(name, stream -> new HashMap<>()).put(segment, first);
        fill(segment, first, words.subList(4, words.size()));
      } else if (words.get(0).equals("history")) {
        fillHistory(name, words.subList(2, words.size()));
      } else {
        fill(name, words.subList(2, words.size()));
      }
    }
    heads.forEach(
        (stream, head) -> {
          if (head.values().stream().anyMatch(offset -> offset > 0)) {
            pravega.truncate(stream, new StreamCutImpl(pravega.stream(stream), head).asText());
          }
        });
  }

  /** One event of zeros takes the place of those that were truncated. */
  private void fill(Segment segment, long first, List<String> texts) {
    List<byte[]> events =
        texts.stream().map(Base64.getDecoder()::decode).collect(Collectors.toList());
    if (first > 0) {
      events.add(0, new byte[(int) first - EVENT_HEADER]);
    }
    if (!events.isEmpty()) {
      StreamSegments segments =
          controller.getCurrentSegments(scope, segment.getStreamName()).join();
      String key =
          IntStream.range(0, 1000)
              .mapToObj(Integer::toString)
              .filter(candidate -> segments.getSegmentForKey(candidate).equals(segment))
              .findFirst()
              .orElseThrow();
      pravega.writeBytes(segment.getStreamName(), events.size(), i -> key, events::get);
    }
  }

  private void fill(String name, List<String> entries) {
    controller
        .createKeyValueTable(
            scope,
            name,
            KeyValueTableConfiguration.builder()
                .partitionCount(1)
                .primaryKeyLength(KEY_LENGTH)
                .build())
        .join();
    try (KeyValueTableFactory tables = tables();
        KeyValueTable table = open(tables, name)) {
      for (String entry : entries) {
        String[] parts = entry.split(":");
        table.update(new Insert(new TableKey(decode(parts[0])), decode(parts[1]))).join();
      }
    }
  }

  private KeyValueTableFactory tables() {
    return KeyValueTableFactory.withScope(scope, LocalPravega.shared().clientConfig());
  }

  private static KeyValueTable open(KeyValueTableFactory tables, String name) {
    return tables.forKeyValueTable(name, KeyValueTableClientConfiguration.builder().build());
  }

  private static String encode(ByteBuffer bytes) {
    return UTF_8.decode(Base64.getEncoder().encode(bytes)).toString();
  }

  private static ByteBuffer decode(String text) {
    return ByteBuffer.wrap(Base64.getDecoder().decode(text));
  }
}
