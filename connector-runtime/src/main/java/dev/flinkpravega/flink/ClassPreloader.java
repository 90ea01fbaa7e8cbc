package dev.flinkpravega.flink;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.FlinkUserCodeClassLoader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads the connector's classes eagerly when its jar came with the job, as with {@code ADD JAR}.
 *
 * <p>Flink closes an enumerator in the background, and closes the job's class loader without
 * waiting for it. A class that is first needed during that close would then be missing, and the
 * reader group and the connection's threads would leak. The class loader of a jar in {@code lib/}
 * is never closed.
 */
@Internal
public final class ClassPreloader {
  private static final Logger LOG = LoggerFactory.getLogger(ClassPreloader.class);
  private static final Pattern OURS = Pattern.compile("(dev/flinkpravega|io/pravega)/.*\\.class");

  /** Large parts that no enumerator uses. */
  private static final Pattern UNUSED =
      Pattern.compile(
          ".*/(flinkpravega/(sql(?!/work|/maintenance)|sink)|jackson|avro|common/(graph|reflect|eventbus)|util/collection"
              + "|io/netty/(channel|handler|bootstrap))/.*");

  private static boolean loaded;

  private ClassPreloader() {}

  public static synchronized void loadIfJobOwnsThem() {
    ClassLoader loader = ClassPreloader.class.getClassLoader();
    CodeSource origin = ClassPreloader.class.getProtectionDomain().getCodeSource();
    if (loaded || !(loader instanceof FlinkUserCodeClassLoader) || origin == null) {
      return;
    }
    loaded = true;
    try (JarFile jar = new JarFile(Path.of(origin.getLocation().toURI()).toFile())) {
      jar.stream()
          .map(JarEntry::getName)
          .filter(entry -> OURS.matcher(entry).matches())
          .filter(entry -> !UNUSED.matcher(entry).matches() || entry.contains("/grpc/"))
          .forEach(entry -> load(entry, loader));
    } catch (IOException | URISyntaxException | RuntimeException e) {
      LOG.warn(
          "Could not list the connector's classes. Its reader groups may outlive their jobs.", e);
    }
  }

  private static void load(String entry, ClassLoader loader) {
    try {
      Class.forName(entry.substring(0, entry.lastIndexOf('.')).replace('/', '.'), false, loader);
    } catch (ClassNotFoundException | LinkageError e) {
      LOG.trace("{} needs an optional library, so nothing uses it.", entry, e);
    }
  }
}
