// The JVM in which tests run. It does what each request says, and ends each answer with `done`.
package polymut.guest;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

final class TestHost {
  private final Wire wire;
  private final String driverName;
  private final Threads threads = new Threads();
  private final Map<String, String> settings = new HashMap<>();
  private final Map<String, Long> expected = new HashMap<>();
  private List<String> classPath;
  private Ambience pristine;
  private World warm;
  private World current;
  private boolean ambienceChanged;
  private volatile boolean readInput;

  private TestHost(Wire wire, String driverName) {
    this.wire = wire;
    this.driverName = driverName;
  }

  public static void main(String[] arguments) throws Exception {
    Board.tracing = false;
    TestHost host = new TestHost(new Wire(), arguments[0]);
    host.takeOverStreams();
    Runtime.getRuntime().addShutdownHook(new Thread(host::announceExit));
    while (true) {
      List<String> request = host.wire.receive();
      try {
        host.serve(request.get(0), request.subList(1, request.size()));
      } catch (Throwable e) {
        host.wire.send("crash", e);
      }
      host.wire.send("done");
    }
  }

  private void serve(String word, List<String> fields) throws Exception {
    switch (word) {
      case "settings":
        forPairs(fields, settings::put);
        break;
      case "properties":
        forPairs(fields, System::setProperty);
        break;
      case "expect":
        forPairs(fields, (field, digest) -> expected.put(field, Long.valueOf(digest)));
        break;
      case "classpath":
        classPath = fields;
        pristine = new Ambience();
        break;
      case "warm":
        enter(warm == null ? newWorld(fields) : warm);
        warm = current;
        break;
      case "fresh":
        enter(newWorld(fields));
        break;
      case "trace":
        Board.tally = new Tally(Integer.parseInt(fields.get(0)), Integer.parseInt(fields.get(1)));
        break;
      case "outcomes":
        Board.tally.sendOutcomes(wire);
        break;
      case "survey":
        survey();
        break;
      case "run":
        run(fields);
        break;
      default:
        throw new IllegalArgumentException(word);
    }
  }

  private World newWorld(List<String> overlay) throws IOException {
    List<String> entries = new ArrayList<>(overlay);
    entries.addAll(classPath);
    pristine.restore();
    World world = new World(entries, new Ambience());
    if (!"false".equals(settings.get("enableAssertions"))) {
      world.setDefaultAssertionStatus(true);
    }
    return world;
  }

  private void enter(World next) throws Exception {
    if (current != null && current != warm) {
      if (current.driver != null) {
        current.driver.close();
      }
      current.close();
    }
    current = next;
    next.ambience.restore();
    Thread.currentThread().setContextClassLoader(next);
    if (next.driver == null) {
      next.driver =
          (Driver)
              Class.forName(driverName).getDeclaredConstructor(Map.class).newInstance(settings);
    }
  }

  /**
   * Takes the mutant and the tick limit, and then in turn a class, a test's id and its own limit.
   * No id means all of the class.
   */
  private void run(List<String> fields) {
    boolean traces = Board.tally != null;
    List<String> selectors = fields.subList(2, fields.size());
    Allowance allowance = new Allowance(Long.parseLong(fields.get(1)), selectors);
    Recorder recorder = new Recorder(wire, allowance, traces ? this::observe : () -> {});
    readInput = false;
    allowance.begin();
    Board.active = Integer.parseInt(fields.get(0));
    Board.tracing = traces;
    current.mutant = current == warm ? Probe.ANY_MUTANT : Board.active;
    try {
      current.driver.run(selection(selectors), recorder);
    } catch (Throwable e) {
      recorder.fail(e);
    }
    Recorder.sendHits(wire);
    Thread.interrupted();
    // The limit still holds here, which ends a loop in another thread.
    note("busy", threads.areInTheWay());
    note("endless", Board.ticks > Board.tickLimit);
    note("input", readInput);
    Board.tracing = false;
    Board.active = Board.NO_MUTANT;
    // Reading a collection may run the code of a world's one mutant, so the limit stays.
    Board.ticks = 0;
    current.ambience = new Ambience();
    boolean watchesAmbience = expected.containsKey("");
    if (!traces && (!current.statics.match(expected) || watchesAmbience && !pristine.isCurrent())) {
      wire.send("polluted");
      warm = current == warm ? null : warm;
    }
    Board.tickLimit = Long.MAX_VALUE;
  }

  private Map<Class<?>, List<String>> selection(List<String> fields) throws ClassNotFoundException {
    Map<Class<?>, List<String>> selection = new LinkedHashMap<>();
    for (int at = 0; at < fields.size(); at += 3) {
      List<String> ids =
          selection.computeIfAbsent(current.loadClass(fields.get(at)), type -> new ArrayList<>());
      if (!fields.get(at + 1).isEmpty()) {
        ids.add(fields.get(at + 1));
      }
    }
    return selection;
  }

  /** Reading a collection may run the project's code, which is no test's doing. */
  private void observe() {
    Board.tracing = false;
    wire.sendAll("wrote", current.statics.observe());
    ambienceChanged |= !pristine.isCurrent();
    Board.ticks = 0;
    Board.tracing = true;
  }

  /**
   * Ends the trace. Initialises the traced classes in a world where no test runs, and sends the
   * hits of that. Then sends each static field, with its digest if it always had the one that it
   * has there. The field with no name stands for the JDK's state.
   */
  private void survey() throws Exception {
    Statics traced = warm.statics;
    enter(newWorld(new ArrayList<>()));
    Board.tracing = true;
    for (Class<?> type : traced.initialisedClasses()) {
      try {
        Class.forName(type.getName(), true, current);
      } catch (Throwable e) {
        // Its fields then have no digest.
        continue;
      }
    }
    Recorder.sendHits(wire);
    Board.tracing = false;
    Board.tally = null;
    current.statics.observe();
    traced
        .steadyDigests()
        .forEach(
            (field, digest) -> {
              boolean isSteady =
                  digest != null && digest.equals(current.statics.steadyDigests().get(field));
              wire.send("field", field, isSteady ? digest : "");
            });
    if (!ambienceChanged) {
      wire.send("field", "", 0);
    }
  }

  /** Lines are sent in bulk, so only this one shows that the last open test is the one to blame. */
  private void announceExit() {
    wire.send("exit");
    wire.flush();
  }

  private void note(String word, boolean holds) {
    if (holds) {
      wire.send(word);
    }
  }

  private void takeOverStreams() {
    OutputStream nowhere =
        new OutputStream() {
          @Override
          public void write(int data) {}

          @Override
          public void write(byte[] data, int offset, int length) {}
        };
    System.setOut(new PrintStream(nowhere));
    System.setErr(new PrintStream(nowhere));
    System.setIn(
        new InputStream() {
          @Override
          public int read() {
            readInput = true;
            return -1;
          }
        });
  }

  private static void forPairs(List<String> fields, BiConsumer<String, String> take) {
    for (int at = 0; at < fields.size(); at += 2) {
      take.accept(fields.get(at), fields.get(at + 1));
    }
  }
}
