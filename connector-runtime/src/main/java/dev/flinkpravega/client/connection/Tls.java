package dev.flinkpravega.client.connection;

import io.pravega.common.util.CertificateUtils;
import java.io.IOException;
import java.security.GeneralSecurityException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * TLS for the sockets that the connector opens itself. The Pravega client's sockets use the same
 * trust store.
 */
@Internal
public final class Tls {
  private Tls() {}

  /**
   * Returns a factory for sockets that trust the CA certificates in a PEM file or, without a file,
   * those of the JVM.
   */
  public static SSLSocketFactory trusting(@Nullable String pemFile)
      throws IOException, GeneralSecurityException {
    TrustManager[] trusted = null;
    if (pemFile != null && !pemFile.isEmpty()) {
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(CertificateUtils.createTrustStore(pemFile));
      trusted = factory.getTrustManagers();
    }
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trusted, null);
    return context.getSocketFactory();
  }
}
