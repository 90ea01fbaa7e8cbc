package dev.flinkpravega.local.registry;

import io.pravega.schemaregistry.server.rest.RestServer;
import io.pravega.schemaregistry.server.rest.ServiceConfig;
import io.pravega.schemaregistry.service.SchemaRegistryService;
import io.pravega.schemaregistry.storage.SchemaStoreFactory;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.LoggerFactory;

/** Runs Pravega's schema registry, in memory and on loopback, until its standard input ends. */
public final class RegistryProcess {
  private RegistryProcess() {}

  /**
   * The arguments are the registry's port and that of {@link Serializers}; for TLS and passwords,
   * also the certificate, the key store, the file with its password, and the accounts.
   */
  public static void main(String[] args) throws IOException {
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              LoggerFactory.getLogger(RegistryProcess.class)
                  .error("The registry did not start", failure);
              Runtime.getRuntime().halt(1);
            });
    int port = Integer.parseInt(args[0]);
    ServiceConfig.ServiceConfigBuilder config =
        ServiceConfig.builder().host("127.0.0.1").port(port);
    if (args.length > 2) {
      config
          .tlsEnabled(true)
          .tlsCertFilePath(args[2])
          .tlsKeyStoreFilePath(args[3])
          .tlsKeyStorePasswordFilePath(args[4])
          .authEnabled(true)
          .userPasswordFilePath(args[5]);
    }
    ScheduledExecutorService executor = Executors.newScheduledThreadPool(4);
    SchemaRegistryService service =
        new SchemaRegistryService(SchemaStoreFactory.createInMemoryStore(executor), executor);
    new RestServer(service, config.build()).startAsync().awaitRunning();
    new Serializers(URI.create("http://127.0.0.1:" + port)).serve(Integer.parseInt(args[1]));
    Files.createFile(Path.of("started"));
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(0);
  }
}
