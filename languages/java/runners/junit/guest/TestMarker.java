// Tells polymut's record of file accesses which test is running.
package polymut.guest;

import java.io.File;
import java.io.UnsupportedEncodingException;
import java.net.URLEncoder;

/** Looks up a path that cannot exist, which polymut sees among the process's system calls. */
final class TestMarker {
  private static final boolean IS_LINUX = "Linux".equals(System.getProperty("os.name"));

  private TestMarker() {}

  /** Announces the test with this key, or that none is running if the key is empty. */
  static void announce(String key) {
    try {
      if (IS_LINUX) {
        new File("/dev/null/polymut/test/" + URLEncoder.encode(key, "UTF-8").replace("+", "%20"))
            .exists();
      }
    } catch (UnsupportedEncodingException | SecurityException e) {
      // The accesses then count for the test that was announced last.
    }
  }
}
