// The main class of the JVM in which tests run.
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
import java.util.function.Consumer;

/**
 * Serves these requests, and ends each reply with {@code done}.
 *
 * <ul>
 *   <li>{@code settings}, {@code properties}, {@code stable-fields}, {@code modules} and {@code
 *       classpath} configure it, in that order. After {@code system-loader}, every class comes from
 *       the JVM's own class loader.
 *   <li>{@code warm} switches to the class loader that runs share, and {@code fresh FOLDER...} to a
 *       new one, in which the folders' classes take precedence.
 *   <li>{@code run} runs tests in the current loader. After {@code calls LOG KEY} it records calls.
 *   <li>{@code trace COUNTED PROBES} starts recording. {@code probes} and then {@code
 *       static-fields} send what was recorded.
 * </ul>
 */
final class TestHost {
  /** The name under which the JVM's global state is listed among the static fields. */
  private static final String GLOBAL_STATE = "";

  private static final int SELECTOR_FIELDS = 4;

  private final Channel channel;
  private final String driverName;
  private final LeftoverThreads threads = new LeftoverThreads();
  private final Map<String, String> settings = new HashMap<>();

  /** The digest of each static field that no test changed in the baseline. */
  private final Map<String, Long> stableDigests = new HashMap<>();

  private List<String> classPath;
  private Consumer<ClassLoader> defineModules = loader -> {};
  private JvmGlobalState initialState;
  private JvmRegistries registries;
  private UnwatchedState unwatchedState;
  private TestClassLoader warm;
  private TestClassLoader current;
  private boolean globalStateChanged;
  private volatile boolean readInput;

  private TestHost(Channel channel, String driverName) {
    this.channel = channel;
    this.driverName = driverName;
  }

  public static void main(String[] arguments) throws Exception {
    ProbeState.tracing = false;
    TestHost host = new TestHost(new Channel(), arguments[0]);
    host.replaceStandardStreams();
    Runtime.getRuntime().addShutdownHook(new Thread(host::announceExit));
    while (true) {
      List<String> request = host.channel.receive();
      try {
        host.serve(request.get(0), request.subList(1, request.size()));
      } catch (Throwable e) {
        host.channel.send("crash", e);
      }
      host.channel.send("done");
    }
  }

  private void serve(String kind, List<String> fields) throws Exception {
    switch (kind) {
      case "settings":
        forPairs(fields, settings::put);
        break;
      case "properties":
        forPairs(fields, System::setProperty);
        break;
      case "stable-fields":
        forPairs(fields, (field, digest) -> stableDigests.put(field, Long.valueOf(digest)));
        break;
      case "modules":
        defineModules = namedModules(fields);
        break;
      case "classpath":
        classPath = fields;
        registries = new JvmRegistries();
        initialState = new JvmGlobalState();
        unwatchedState = new UnwatchedState();
        break;
      case "system-loader":
        TestClassLoader.sharesAll = true;
        break;
      case "warm":
        switchTo(warm == null ? newLoader(fields) : warm);
        warm = current;
        break;
      case "fresh":
        switchTo(newLoader(fields));
        break;
      case "calls":
        CallLog.request(fields.get(0), Integer.parseInt(fields.get(1)));
        break;
      case "trace":
        ProbeState.trace =
            new TraceData(Integer.parseInt(fields.get(0)), Integer.parseInt(fields.get(1)));
        break;
      case "probes":
        ProbeState.trace.sendProbes(channel);
        break;
      case "static-fields":
        if (!TestClassLoader.sharesAll) {
          sendStaticFields();
        }
        break;
      case "run":
        run(fields);
        break;
      default:
        throw new IllegalArgumentException(kind);
    }
  }

  /** Uses reflection, since that class is compiled only for a project that needs it. */
  @SuppressWarnings("unchecked")
  private static Consumer<ClassLoader> namedModules(List<String> fields)
      throws ReflectiveOperationException {
    Class<?> type = Class.forName("polymut.guest.NamedModules");
    return (Consumer<ClassLoader>) type.getDeclaredConstructor(List.class).newInstance(fields);
  }

  private TestClassLoader newLoader(List<String> mutantClasses) throws IOException {
    List<String> entries = new ArrayList<>(mutantClasses);
    entries.addAll(classPath);
    initialState.restore();
    TestClassLoader loader = new TestClassLoader(entries, new JvmGlobalState());
    defineModules.accept(loader);
    if (!"false".equals(settings.get("enableAssertions"))) {
      (TestClassLoader.sharesAll ? ClassLoader.getSystemClassLoader() : loader)
          .setDefaultAssertionStatus(true);
    }
    return loader;
  }

  private void switchTo(TestClassLoader next) throws Exception {
    if (current != null && current != warm) {
      if (current.driver != null) {
        current.driver.close();
      }
      current.close();
    }
    CallLog.request(null, 0);
    current = next;
    next.globalState.restore();
    Thread.currentThread().setContextClassLoader(next);
    if (next.driver == null) {
      next.driver =
          (FrameworkDriver)
              Class.forName(driverName).getDeclaredConstructor(Map.class).newInstance(settings);
    }
  }

  /**
   * Runs tests. The fields are the mutants and the run's limit, and then for each selector a class,
   * a test's id and that test's limit. A limit has two fields. An empty id selects the whole class.
   */
  private void run(List<String> fields) {
    boolean traces = ProbeState.trace != null;
    List<String> selectors = fields.subList(3, fields.size());
    TickLimits tickLimits = new TickLimits(new TickLimits.Limit(fields.get(1), fields.get(2)));
    for (int at = 0; at < selectors.size(); at += SELECTOR_FIELDS) {
      tickLimits.limitTest(
          selectors.get(at + 1),
          new TickLimits.Limit(selectors.get(at + 2), selectors.get(at + 3)));
    }
    // A test's key starts with the selected class, if a traced run has just one.
    boolean hasOneClass = selectors.size() == SELECTOR_FIELDS;
    BiConsumer<String, String> mark =
        (type, id) ->
            TestMarker.announce(
                id.isEmpty() ? "" : (hasOneClass ? selectors.get(0) : type) + " " + id);
    RunReporter reporter =
        traces
            ? new RunReporter(channel, tickLimits, this::sendWrittenFields, mark)
            : new RunReporter(channel, tickLimits, () -> {}, (type, id) -> CallLog.enterTest(id));
    readInput = false;
    tickLimits.startRun();
    ProbeState.activate(fields.get(0));
    ProbeState.tracing = traces;
    current.mutant =
        current == warm || ProbeState.combined != null ? Probe.ANY_MUTANT : ProbeState.activeMutant;
    try {
      current.driver.run(selection(selectors), reporter);
    } catch (Throwable e) {
      reporter.fail(e);
    }
    RunReporter.sendHits(channel);
    Thread.interrupted();
    // The tick limit is still in force here, which ends an infinite loop in another thread.
    sendIf("left-threads", threads.couldDisturbTests());
    sendIf("loop-limit", tickLimits.isExceeded());
    sendIf("read-input", readInput);
    ProbeState.tracing = false;
    ProbeState.activate("" + ProbeState.NO_MUTANT);
    // Reading a collection may run mutated code in a fresh loader, so the limit stays in force.
    ProbeState.ticks = 0;
    current.globalState = new JvmGlobalState();
    boolean watchesGlobalState = stableDigests.containsKey(GLOBAL_STATE);
    if (!traces
        && (!current.staticFields.haveDigests(stableDigests)
            || watchesGlobalState && !initialState.isUnchanged())) {
      channel.send("left-state");
      warm = current == warm ? null : warm;
    }
    sendIf("changed-registries", !traces && !registries.areUnchanged());
    String holder = unwatchedState.find(threads, initialState);
    if (holder != null) {
      channel.send("unwatched-state", holder);
    }
    ProbeState.tickLimit = Long.MAX_VALUE;
  }

  private Map<Class<?>, List<String>> selection(List<String> fields) throws ClassNotFoundException {
    Map<Class<?>, List<String>> selection = new LinkedHashMap<>();
    for (int at = 0; at < fields.size(); at += SELECTOR_FIELDS) {
      List<String> ids =
          selection.computeIfAbsent(current.loadClass(fields.get(at)), type -> new ArrayList<>());
      if (!fields.get(at + 1).isEmpty()) {
        ids.add(fields.get(at + 1));
      }
    }
    return selection;
  }

  /**
   * Sends the static fields that were just written, and whether class files were looked up. Reading
   * a collection may run the project's code, which must not count as a test's hits.
   */
  private void sendWrittenFields() {
    ProbeState.tracing = false;
    channel.sendAll("wrote", current.staticFields.findWritten());
    sendIf("read-classes", ClassFileLookups.take());
    globalStateChanged |= !initialState.isUnchanged();
    ProbeState.ticks = 0;
    ProbeState.tracing = true;
  }

  /**
   * Ends the trace. It initialises the traced classes in a new loader in which no test runs, and
   * sends the hits of that. Then it sends each static field, with a digest only if the field always
   * had the value that it has in the new loader.
   */
  private void sendStaticFields() throws Exception {
    StaticFields traced = warm.staticFields;
    switchTo(newLoader(new ArrayList<>()));
    ProbeState.tracing = true;
    for (Class<?> type : traced.initialisedClasses()) {
      try {
        Class.forName(type.getName(), true, current);
      } catch (Throwable e) {
        // Its fields get no digest, and so count as changed.
        continue;
      }
    }
    RunReporter.sendHits(channel);
    ProbeState.tracing = false;
    ProbeState.trace = null;
    current.staticFields.findWritten();
    traced
        .stableDigests()
        .forEach(
            (field, digest) -> {
              boolean isStable =
                  digest != null && digest.equals(current.staticFields.stableDigests().get(field));
              channel.send("field", field, isStable ? digest : "");
            });
    if (!globalStateChanged) {
      channel.send("field", GLOBAL_STATE, 0);
    }
  }

  /**
   * Flushes the buffered messages. Only after this one can polymut be sure which test was running
   * when the JVM ended.
   */
  private void announceExit() {
    channel.send("exit");
    channel.flush();
  }

  private void sendIf(String kind, boolean condition) {
    if (condition) {
      channel.send(kind);
    }
  }

  private void replaceStandardStreams() {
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
