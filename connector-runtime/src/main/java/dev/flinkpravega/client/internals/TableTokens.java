package dev.flinkpravega.client.internals;

import io.pravega.client.control.impl.Controller;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.apache.flink.annotation.Internal;

/**
 * The client asks for a token by a table's name, but a secured store wants one for its segments'.
 */
@Internal
public final class TableTokens {
  private TableTokens() {}

  /** The controller as a key-value table's client must see it. */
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
