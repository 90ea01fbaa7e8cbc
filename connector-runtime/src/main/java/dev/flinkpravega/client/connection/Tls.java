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

/** TLS for the sockets that the connector opens itself. The client's own read the same file. */
@Internal
public final class Tls {
  private Tls() {}

  /** Sockets that trust the CA certificates of a PEM file or, without one, the JVM's. */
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
