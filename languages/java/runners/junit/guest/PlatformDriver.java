// Runs tests on the JUnit Platform, as Surefire's provider for it does.
package polymut.guest;

import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.Filter;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The driver for the JUnit Platform. A test's id is its unique id there. */
final class PlatformDriver extends FrameworkDriver {
  private final List<Filter<?>> filters = new ArrayList<>();
  private final Map<String, String> parameters = new HashMap<>();
  private AutoCloseable session = () -> {};
  private Launcher launcher;

  /** The context class loader once the session is open. A listener may have put its own there. */
  private final ClassLoader sessionLoader;

  PlatformDriver(Map<String, String> settings) throws IOException, ReflectiveOperationException {
    Object provider = SurefireFilters.platformProvider(settings);
    if (provider == null) {
      readSettings(settings);
    } else {
      filters.addAll(Arrays.asList((Filter<?>[]) SurefireFilters.field(provider, "filters")));
      ((Map<?, ?>) SurefireFilters.field(provider, "configurationParameters"))
          .forEach((name, value) -> parameters.put((String) name, (String) value));
    }
    // Tests must run one at a time, so that each hit belongs to one of them.
    parameters.put("junit.jupiter.execution.parallel.enabled", "false");
    parameters.put("junit.vintage.execution.parallel.enabled", "false");
    parameters.put("cucumber.execution.parallel.enabled", "false");
    parameters.remove("testng.parallel");
    openLauncher();
    sessionLoader = Thread.currentThread().getContextClassLoader();
  }

  private void readSettings(Map<String, String> settings)
      throws IOException, ReflectiveOperationException {
    addFilter(settings.get("groups"), TagFilter::includeTags);
    addFilter(settings.get("excludegroups"), TagFilter::excludeTags);
    addFilter(settings.get("includejunit5engines"), EngineFilter::includeEngines);
    addFilter(settings.get("excludejunit5engines"), EngineFilter::excludeEngines);
    BiPredicate<String, String> isRequested = requestedTests(settings);
    PostDiscoveryFilter byMethod =
        test -> {
          MethodSource method = methodOf(test.getSource().orElse(null));
          return FilterResult.includedIf(
              method == null || isRequested.test(method.getClassName(), method.getMethodName()));
        };
    filters.add(byMethod);

    Properties configured = new Properties();
    configured.load(new StringReader(settings.getOrDefault("configurationParameters", "")));
    configured.forEach((name, value) -> parameters.put((String) name, (String) value));
  }

  /**
   * Uses a session where there are any, since Platform 1.8. Without one, each run looks for the
   * engines again.
   */
  private void openLauncher() throws ReflectiveOperationException {
    try {
      Class<?> sessionType = Class.forName("org.junit.platform.launcher.LauncherSession");
      session = (AutoCloseable) LauncherFactory.class.getMethod("openSession").invoke(null);
      launcher = (Launcher) sessionType.getMethod("getLauncher").invoke(session);
    } catch (ClassNotFoundException e) {
      launcher = LauncherFactory.create();
    }
  }

  private void addFilter(String list, Function<List<String>, Filter<?>> filter) {
    if (list != null && !list.trim().isEmpty()) {
      filters.add(filter.apply(Arrays.asList(list.trim().split("\\s*,\\s*"))));
    }
  }

  @Override
  void run(Map<Class<?>, List<String>> selection, RunReporter reporter) {
    Thread.currentThread().setContextClassLoader(sessionLoader);
    List<DiscoverySelector> selectors = new ArrayList<>();
    selection.forEach(
        (type, ids) -> {
          if (ids.isEmpty()) {
            // A framework such as Quarkus must be asked for the class, to load it in its own way.
            selectors.add(DiscoverySelectors.selectClass(type.getName()));
          }
          ids.forEach(id -> selectors.add(DiscoverySelectors.selectUniqueId(id)));
        });
    LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
    request
        .selectors(selectors)
        .filters(filters.toArray(new Filter<?>[0]))
        .configurationParameters(parameters);
    launcher.execute(request.build(), new Listener(reporter));
  }

  @Override
  void close() throws Exception {
    session.close();
  }

  private static MethodSource methodOf(TestSource source) {
    return source instanceof MethodSource ? (MethodSource) source : null;
  }

  /**
   * Passes the platform's events on to the reporter. The tests are the leaves of the plan. Cases
   * that appear only during the run count as part of their leaf, since a mutant could renumber
   * them.
   */
  private static final class Listener implements TestExecutionListener {
    private final RunReporter reporter;
    private final Map<TestIdentifier, List<Integer>> testsBelow = new HashMap<>();

    Listener(RunReporter reporter) {
      this.reporter = reporter;
    }

    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
      plan.getRoots()
          .forEach(engine -> plan.getChildren(engine).forEach(node -> declare(plan, node)));
    }

    private List<Integer> declare(TestPlan plan, TestIdentifier node) {
      List<Integer> tests = new ArrayList<>();
      plan.getChildren(node).forEach(child -> tests.addAll(declare(plan, child)));
      if (tests.isEmpty()) {
        MethodSource method = methodOf(node.getSource().orElse(null));
        String name = method == null ? node.getDisplayName() : method.getMethodName();
        tests.add(
            reporter.declare(
                node.getUniqueId(), method == null ? "" : method.getClassName(), name));
      }
      testsBelow.put(node, tests);
      return tests;
    }

    @Override
    public void executionStarted(TestIdentifier node) {
      if (testsBelow.containsKey(node)) {
        reporter.open(testsBelow.get(node));
      }
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
      if (result.getStatus() == TestExecutionResult.Status.FAILED) {
        reporter.fail(result.getThrowable().orElse(null));
      }
      if (node.isTest() && result.getStatus() != TestExecutionResult.Status.ABORTED) {
        reporter.countCase();
      }
      if (testsBelow.containsKey(node)) {
        reporter.close();
      }
    }
  }
}
