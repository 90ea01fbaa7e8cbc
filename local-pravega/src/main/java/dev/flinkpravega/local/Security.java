package dev.flinkpravega.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pravega.shared.security.crypto.StrongPasswordProcessor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.UUID;

/**
 * A fresh self-signed CA certificate that is valid for {@code localhost} only, and two accounts
 * with random passwords.
 */
public final class Security {
  private static final String ALIAS = "server";
  private static final String STORE_PASSWORD = "temporary";

  private final Path directory;
  private final String adminPassword = UUID.randomUUID().toString();
  private final String readerPassword = UUID.randomUUID().toString();

  private Security(Path directory) {
    this.directory = directory;
  }

  /** Writes the files into the directory. A second one serves tests as the wrong CA. */
  public static Security generate(Path directory) {
    Security security = new Security(directory);
    try {
      security.writeCertificate();
      security.writeAccounts();
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("Could not make a certificate in " + directory, e);
    }
    return security;
  }

  /** The PEM file that clients have to trust. */
  public Path certificate() {
    return directory.resolve("ca.pem");
  }

  /** The {@code Basic} token of the user {@code admin}, who may do everything. */
  public String adminToken() {
    return token("admin", adminPassword);
  }

  /** The {@code Basic} token of the user {@code reader}, who may only read. */
  public String readerToken() {
    return token("reader", readerPassword);
  }

  /** The token of the user {@code guest}, who may read stream guests/open and use its bookmarks. */
  public String guestToken() {
    return token("guest", readerPassword);
  }

  /** The {@code Basic} token for any user and password. */
  public static String token(String user, String password) {
    return Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
  }

  String adminPassword() {
    return adminPassword;
  }

  Path key() {
    return directory.resolve("key.pem");
  }

  /** Key and certificate for a server that takes a key store. */
  Path keyStore() {
    return directory.resolve("server.p12");
  }

  String keyStorePassword() {
    return STORE_PASSWORD;
  }

  Path accounts() {
    return directory.resolve("accounts");
  }

  private void writeCertificate() throws IOException, GeneralSecurityException {
    Path store = keyStore();
    ProcessBuilder command = new ProcessBuilder(ChildProcess.jdkProgram("keytool"), "-genkeypair");
    command.command().addAll(List.of("-alias", ALIAS, "-keyalg", "RSA", "-keysize", "2048"));
    command.command().addAll(List.of("-dname", "CN=localhost", "-ext", "san=dns:localhost"));
    command.command().addAll(List.of("-ext", "bc=ca:true", "-startdate", "-1d"));
    command.command().addAll(List.of("-keystore", store.toString(), "-storepass", STORE_PASSWORD));
    try (ChildProcess keytool =
        ChildProcess.start("keytool", command, directory.resolve("keytool.log"))) {
      if (keytool.awaitExit(Duration.ofMinutes(1)) != 0) {
        throw new IOException("keytool failed: " + keytool.log());
      }
    }
    char[] password = STORE_PASSWORD.toCharArray();
    KeyStore keys = KeyStore.getInstance(store.toFile(), password);
    writePem(certificate(), "CERTIFICATE", keys.getCertificate(ALIAS).getEncoded());
    writePem(key(), "PRIVATE KEY", keys.getKey(ALIAS, password).getEncoded());
  }

  private static void writePem(Path file, String type, byte[] content) throws IOException {
    String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
    Files.write(file, List.of("-----BEGIN " + type + "-----", text, "-----END " + type + "-----"));
  }

  private void writeAccounts() throws IOException, GeneralSecurityException {
    // The server hashes the password at every call; a random one needs no stretching.
    StrongPasswordProcessor hash = StrongPasswordProcessor.builder().iterations(1).build();
    Files.write(
        accounts(),
        List.of(
            "admin:" + hash.encryptPassword(adminPassword) + ":prn::*,READ_UPDATE;",
            "reader:" + hash.encryptPassword(readerPassword) + ":prn::*,READ;",
            "guest:"
                + hash.encryptPassword(readerPassword)
                + ":prn::/,READ;prn::/scope:guests,READ;prn::/scope:guests/stream:open,READ;"
                + "prn::/scope:guests/key-value-table:flink-bookmarks,READ_UPDATE;"
                + "prn::/scope:guests/stream:flink-bookmarks_kvtable,READ_UPDATE;"));
  }
}
