package dev.flinkpravega.dist;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.ScratchDirectory;
import dev.flinkpravega.localflink.FlinkCluster;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** S3Proxy on loopback, with one bucket whose objects are files. */
final class ObjectStore implements AutoCloseable {
  static final String BUCKET = "s3://state";

  private final ScratchDirectory scratch = new ScratchDirectory("object-store");
  private final Path bucket = scratch.path().resolve("buckets/state");
  private final int port = ChildProcess.freePort();
  private final String secret = UUID.randomUUID().toString();
  private final ChildProcess process;

  ObjectStore() throws IOException {
    Files.createDirectories(bucket);
    Path settings =
        Files.write(
            scratch.path().resolve("s3proxy.conf"),
            List.of(
                "s3proxy.endpoint=http://127.0.0.1:" + port,
                "s3proxy.authorization=aws-v2-or-v4",
                "s3proxy.identity=flink",
                "s3proxy.credential=" + secret,
                "jclouds.provider=filesystem",
                "jclouds.filesystem.basedir=" + bucket.getParent()));
    ProcessBuilder command =
        new ProcessBuilder(
            ChildProcess.jdkProgram("java"),
            "-XX:TieredStopAtLevel=1",
            "-jar",
            Jars.downloaded("s3proxy-jar-with-dependencies").toString(),
            "--properties",
            settings.toString());
    process = ChildProcess.startGuarded("S3Proxy", command, scratch.path().resolve("log"));
    process.await("start", Deployment.PATIENCE, () -> ChildProcess.isListening(port));
  }

  /** Gives the cluster Flink's own plugin for S3, and keeps that on loopback. */
  FlinkCluster.Builder serve(FlinkCluster.Builder flink) {
    return flink
        .plugin(Jars.downloaded("flink-s3-fs-presto"))
        .environment("AWS_EC2_METADATA_DISABLED", "true")
        .config("s3.endpoint", "http://127.0.0.1:" + port)
        .config("s3.path.style.access", "true")
        .config("s3.access-key", "flink")
        .config("s3.secret-key", secret);
  }

  /** The names of the objects that end so. Safe while they come and go. */
  List<String> objects(String ending) {
    return names(bucket.toFile())
        .filter(name -> name.endsWith(ending))
        .collect(Collectors.toList());
  }

  private static Stream<String> names(File file) {
    File[] children = file.listFiles();
    return children == null
        ? Stream.of(file.getName())
        : Stream.of(children).flatMap(ObjectStore::names);
  }

  @Override
  public void close() {
    process.close();
    scratch.close();
  }
}
