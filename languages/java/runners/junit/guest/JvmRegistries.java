// The JDK's global state that cannot be put back, so that only a new JVM is free of it.
package polymut.guest;

import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Handler;
import java.util.logging.LogManager;
import java.util.logging.Logger;

/** Notices when tests have used or changed one of the JDK's registries. */
final class JvmRegistries {
  /** The classes that keep something of whichever class loader uses them. */
  private static final List<String> CHANGED_BY_USE =
      Arrays.asList(
          "java.sql.DriverManager",
          "java.util.prefs.Preferences",
          "javax.imageio.spi.IIORegistry",
          "javax.management.MBeanServerFactory",
          "sun.rmi.transport.ObjectTable");

  /** The static fields behind the JDK's methods such as {@code setDefault}. */
  private static final List<String> FIELDS =
      Arrays.asList(
          "java.net.Authenticator#theAuthenticator",
          "java.net.CookieHandler#cookieHandler",
          "java.net.ProxySelector#theProxySelector",
          "java.net.ResponseCache#theResponseCache",
          "java.net.URL#factory",
          "java.net.URLConnection#factory",
          "java.security.Security#props",
          "javax.naming.spi.NamingManager#initctx_factory_builder",
          "javax.naming.spi.NamingManager#object_factory_builder",
          "javax.net.ssl.HttpsURLConnection#defaultHostnameVerifier",
          "javax.net.ssl.HttpsURLConnection#defaultSSLSocketFactory",
          "javax.net.ssl.SSLContext#defaultContext",
          "javax.security.auth.login.Configuration#configuration",
          "sun.security.jca.Providers#providerList");

  private final List<Object> initial = snapshot();

  /** Returns whether the registries are as they were when this object was made. */
  boolean areUnchanged() {
    return !ProbeState.isUsedOutsideTestLoader && snapshot().equals(initial);
  }

  private static List<Object> snapshot() {
    List<Object> state = new ArrayList<>();
    CHANGED_BY_USE.forEach(name -> state.add(JdkInternals.isInitialised(name)));
    FIELDS.forEach(name -> state.add(comparable(JdkInternals.staticField(name))));
    state.add(HttpURLConnection.getFollowRedirects());
    state.add(securityManager());
    state.add(configuredLoggers());
    return state;
  }

  /** Uses reflection, since later JDKs are to lose this method. */
  private static Object securityManager() {
    try {
      return System.class.getMethod("getSecurityManager").invoke(null);
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  private static Object comparable(Object value) {
    if (value instanceof Map) {
      return new HashMap<>((Map<?, ?>) value);
    }
    // The list of security providers is replaced by an equal one when it is first read.
    boolean isProviders = value != null && value.getClass().getName().endsWith(".ProviderList");
    return isProviders ? value.toString() : value;
  }

  /** Returns the settings of {@code java.util.logging}, without the loggers that have none. */
  private static Map<String, List<Object>> configuredLoggers() {
    Map<String, List<Object>> loggers = new HashMap<>();
    LogManager manager = LogManager.getLogManager();
    for (String name : Collections.list(manager.getLoggerNames())) {
      Logger logger = manager.getLogger(name);
      if (logger == null) {
        continue;
      }
      List<Object> settings = new ArrayList<>();
      // A logger gets its configured level only when it is made.
      if (!String.valueOf(logger.getLevel()).equals(manager.getProperty(name + ".level"))) {
        settings.add(logger.getLevel());
      }
      settings.add(logger.getFilter());
      settings.add(logger.getUseParentHandlers() ? null : false);
      for (Handler handler : logger.getHandlers()) {
        settings.addAll(Arrays.asList(handler, handler.getLevel(), handler.getFormatter()));
      }
      if (settings.stream().anyMatch(setting -> setting != null)) {
        loggers.put(name, settings);
      }
    }
    return loggers;
  }
}
