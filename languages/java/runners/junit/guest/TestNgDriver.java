// Runs tests with TestNG, as Surefire and Gradle do.
package polymut.guest;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.testng.IAlterSuiteListener;
import org.testng.IMethodInstance;
import org.testng.IMethodInterceptor;
import org.testng.ITestNGListener;
import org.testng.ITestNGMethod;
import org.testng.Reporter;
import org.testng.TestNG;
import org.testng.xml.XmlSuite;

/**
 * The driver for TestNG. Its classes depend on each other through suites, groups and factories, so
 * they all run in one request, and an empty selection stands for the whole run.
 */
final class TestNgDriver extends FrameworkDriver {
  /** The start of the settings that hold TestNG's command-line options. */
  private static final String OPTION = "testng-option.";

  private static final List<String> BOOLEAN_OPTIONS =
      Arrays.asList("mixed", "skipfailedinvocationcounts");

  static {
    // TestNG hands the tests' own modules to Guice, so both must see the same classes.
    TestClassLoader.share("com.google.inject.", "javax.inject.", "jakarta.inject.");
    TestClassLoader.share("org.aopalliance.");
  }

  private final Map<String, String> settings;
  private final BiPredicate<String, String> isRequested;

  TestNgDriver(Map<String, String> settings) throws ReflectiveOperationException {
    this.settings = settings;
    isRequested = requestedTests(settings);
  }

  @Override
  void run(Map<Class<?>, List<String>> selection, RunReporter reporter)
      throws ReflectiveOperationException {
    Predicate<ITestNGMethod> isSelected =
        test -> {
          Class<?> type = TestNgListener.classOf(test);
          List<String> ids = selection.get(type);
          boolean isChosen =
              ids != null && (ids.isEmpty() || ids.contains(TestNgListener.idOf(test)));
          return (isChosen || selection.isEmpty())
              && isRequested.test(type.getName(), test.getMethodName());
        };
    TestNgListener listener = new TestNgListener(reporter, isSelected);
    IAlterSuiteListener adjuster =
        new IAlterSuiteListener() {
          @Override
          public void alter(List<XmlSuite> suites) {
            TestNgSuites.adjust(suites, selection.keySet());
          }
        };
    IMethodInterceptor filter =
        (tests, context) -> {
          List<IMethodInstance> kept = new ArrayList<>(tests);
          kept.removeIf(test -> !listener.isDeclared(test.getMethod()));
          return kept;
        };

    TestNG testng = configured();
    testng.addListener((ITestNGListener) listener);
    testng.addListener((ITestNGListener) adjuster);
    // TestNG sorts the tests differently once there is an interceptor.
    if (!selection.isEmpty() || isRequested != EVERY_TEST) {
      testng.addListener((ITestNGListener) filter);
    }
    try {
      testng.run();
    } finally {
      listener.endTest();
      Reporter.clear();
    }
  }

  @SuppressWarnings("deprecation")
  private TestNG configured() throws ReflectiveOperationException {
    Map<String, Object> options = new HashMap<>();
    settings.forEach(
        (key, value) -> {
          if (key.startsWith(OPTION)) {
            String name = key.substring(OPTION.length());
            options.put(
                "-" + name, BOOLEAN_OPTIONS.contains(name) ? Boolean.valueOf(value) : value);
          }
        });
    TestNG testng = new TestNG(false);
    List<String> files = lines("testng-suites");
    if (files.isEmpty()) {
      boolean needsTests = Boolean.parseBoolean(settings.get("testng-skips-classes-without-tests"));
      testng.setXmlSuites(TestNgSuites.of(lines("testng-classes"), needsTests, options));
    }
    testng.configure(options);
    if (!files.isEmpty()) {
      testng.setTestSuites(files);
    }
    if (options.containsKey("-group-by-instances")) {
      testng.setGroupByInstances("true".equals(options.get("-group-by-instances")));
    }
    if (options.containsKey("-preserve-order")) {
      testng.setPreserveOrder("true".equals(options.get("-preserve-order")));
    }
    testng.setOutputDirectory(settings.getOrDefault("reportsDirectory", "test-output"));
    testng.setUseDefaultListeners(false);
    testng.setVerbose(0);
    return testng;
  }

  private List<String> lines(String setting) {
    String text = settings.get(setting);
    return text.isEmpty() ? new ArrayList<>() : Arrays.asList(text.split("\n"));
  }
}
