package dev.flinkpravega.client.internals;

import io.pravega.client.control.impl.Controller;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.apache.flink.annotation.Internal;

/**
 * Corrects the token requests for key-value tables. The Pravega client asks for a token by the
 * table's name, but a secured segment store expects one for the name of the table's segments.
 */
@Internal
public final class TableTokens {
  private TableTokens() {}

  /** Wraps the controller for use by a key-value table's client. */
  public static Controller of(Controller controller) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (method.getName().equals("getOrRefreshDelegationTokenFor")) {
            arguments[1] += "_kvtable";
          }
          try {
            return method.invoke(controller, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    return (Controller)
        Proxy.newProxyInstance(
            Controller.class.getClassLoader(), new Class<?>[] {Controller.class}, handler);
  }
}
