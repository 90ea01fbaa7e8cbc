package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalRegistry;
import dev.flinkpravega.local.Loopback;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("every-flink")
@Tag("extended")
@EnabledOnOs(OS.LINUX)
class LoopbackTest {
  @RegisterExtension final SqlSession sql = new SqlSession();

  @Test
  void pravegaTheRegistryAndARunningQueryListenOnLoopbackOnly() throws Exception {
    int registry = LocalRegistry.shared().uri().getPort();
    sql.pravega().createStream("t", 1);
    sql.pravega().write("t", "{\"n\":1}");
    sql.table("t", "n INT");
    // Once a row has come, the socket that hands out results is open too.
    sql.tables().executeSql("SELECT n FROM t").collect().next();

    List<InetSocketAddress> listeners = Loopback.listeners(ProcessHandle.current());

    assertThat(listeners)
        .extracting(InetSocketAddress::getPort)
        .contains(registry, sql.pravega().controllerUri().getPort());
    assertThat(listeners).allMatch(address -> address.getAddress().isLoopbackAddress());
  }
}
