// The JDK's own global state, which a new class loader does not reset but which can be put back.
package polymut.guest;

import java.io.InputStream;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Properties;
import java.util.TimeZone;

/** A snapshot of the system properties, locales, time zone, standard streams and error handler. */
final class JvmGlobalState {
  // This comes first, since asking for the time zone sets a system property.
  private final TimeZone zone = TimeZone.getDefault();
  private final Properties properties = (Properties) System.getProperties().clone();
  private final Locale locale = Locale.getDefault();
  private final Locale format = Locale.getDefault(Locale.Category.FORMAT);
  private final Locale display = Locale.getDefault(Locale.Category.DISPLAY);
  private final InputStream in = System.in;
  private final PrintStream out = System.out;
  private final PrintStream err = System.err;
  private final Thread.UncaughtExceptionHandler handler =
      Thread.getDefaultUncaughtExceptionHandler();

  void restore() {
    TimeZone.setDefault(zone);
    System.setProperties((Properties) properties.clone());
    Locale.setDefault(locale);
    Locale.setDefault(Locale.Category.FORMAT, format);
    Locale.setDefault(Locale.Category.DISPLAY, display);
    System.setIn(in);
    System.setOut(out);
    System.setErr(err);
    Thread.setDefaultUncaughtExceptionHandler(handler);
  }

  /**
   * Returns whether the properties, the locales and the time zone are still as in this snapshot.
   */
  boolean isUnchanged() {
    return System.getProperties().equals(properties)
        && Locale.getDefault().equals(locale)
        && Locale.getDefault(Locale.Category.FORMAT).equals(format)
        && Locale.getDefault(Locale.Category.DISPLAY).equals(display)
        && TimeZone.getDefault().equals(zone);
  }
}
