// Records the calls of the project's methods, as `adapter/call_log.rs` describes.
package polymut.guest;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** One running call. Only the classes that are compiled to record calls use it. */
public final class CallLog {
  private static final int MAX_CALLS = 100;
  private static final StringBuilder LINES = new StringBuilder();

  /** The file to write to, or null if the run records nothing. */
  private static String log;

  private static int watchedKey;
  private static String test = "";

  /** The thread that runs the test. It is null between tests, and while a value is described. */
  private static volatile Thread thread;

  private static int nextDepth;

  /** The running calls below this depth are, or have made, a call of the watched method. */
  private static int wantedDepth;

  /** How many more calls may be recorded at depth 0, and below it. */
  private static int[] room;

  private final String name;
  private final Object[] arguments;
  private final boolean isWatched;

  /** It is negative for a call that is not recorded. */
  private final int depth;

  private String ending = "ends";
  private Object result;

  /** Begins a call of the method with this key. */
  public CallLog(int key, String name, Object[] arguments) {
    this.name = name;
    this.arguments = arguments;
    isWatched = key == watchedKey;
    depth = thread == Thread.currentThread() ? nextDepth++ : -1;
    if (depth >= 0 && isWatched) {
      wantedDepth = nextDepth;
    }
    for (int at = 0; depth == 0 && room[0] > 0 && at < arguments.length; at++) {
      write("argument\t", arguments[at]);
    }
  }

  public void returned(Object value) {
    ending = "returns";
    result = value;
  }

  public void threw(Throwable exception) {
    ending = "throws";
    result = exception;
  }

  /** Ends the call. The receiver is null for a constructor or a static method. */
  public void end(Object receiver) {
    if (depth < 0) {
      return;
    }
    if ((depth == 0 || depth < wantedDepth) && room[Math.min(depth, 1)]-- > 0) {
      if (receiver != null && (depth == 0 || isWatched)) {
        write("object\t", receiver);
      }
      for (int at = 0; depth == 0 && at < arguments.length; at++) {
        if (!ValueText.isScalar(arguments[at])) {
          write("object\t", arguments[at]);
        }
      }
      String start = String.join("\t", ending, "" + depth, isWatched ? "1" : "0", name, "");
      if (ending.equals("ends")) {
        LINES.append(start).append('\n');
      } else {
        write(start, result);
      }
    }
    nextDepth = depth;
    wantedDepth = Math.min(wantedDepth, depth);
  }

  /** Makes the runs from now on record into this file, or with null into none. */
  static void request(String file, int key) {
    log = file;
    watchedKey = key;
  }

  /** Attributes this thread's calls from now on to a test, or with an empty id to none. */
  static void enterTest(String id) {
    if (log == null || id.equals(test)) {
      return;
    }
    try (OutputStream file = new FileOutputStream(log, true)) {
      file.write(LINES.toString().getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    LINES.setLength(0);
    LINES.append("test\t").append(id).append('\n');
    test = id;
    nextDepth = 0;
    wantedDepth = 0;
    room = new int[] {MAX_CALLS, MAX_CALLS};
    thread = id.isEmpty() ? null : Thread.currentThread();
  }

  private static void write(String start, Object value) {
    thread = null;
    LINES.append(start).append(ValueText.of(value)).append('\n');
    thread = Thread.currentThread();
  }
}
