// Runs tests with JUnit 4, as Surefire's providers for it do.
package polymut.guest;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;

/** The driver for JUnit 4. A test's id is its display name, which includes its class. */
final class JUnit4Driver extends FrameworkDriver {
  private final BiPredicate<String, String> isRequested;

  /** Is null unless the build selects categories. */
  private final Filter byCategory;

  JUnit4Driver(Map<String, String> settings) throws ReflectiveOperationException {
    isRequested = requestedTests(settings);
    byCategory = (Filter) SurefireFilters.categoryFilter(settings);
  }

  @Override
  void run(Map<Class<?>, List<String>> selection, RunReporter reporter) {
    for (Class<?> type : selection.keySet()) {
      if (!Modifier.isAbstract(type.getModifiers()) && isTestClass(type)) {
        run(type, new HashSet<>(selection.get(type)), reporter);
      }
    }
  }

  private void run(Class<?> type, Set<String> ids, RunReporter reporter) {
    Runner runner = Request.aClass(type).getRunner();
    Predicate<Description> isWanted =
        test ->
            (ids.isEmpty() || ids.contains(test.getDisplayName()))
                && isRequested.test(test.getClassName(), test.getMethodName());
    try {
      if (byCategory != null) {
        byCategory.apply(runner);
      }
      if (hasTest(runner.getDescription(), isWanted.negate())) {
        filterOf(isWanted).apply(runner);
      }
    } catch (NoTestsRemainException e) {
      return;
    }
    Listener listener = new Listener(reporter);
    listener.declare(runner.getDescription());
    RunNotifier notifier = new RunNotifier();
    notifier.addListener(listener);
    reporter.open(listener.tests.values());
    runner.run(notifier);
    reporter.close();
  }

  private static boolean isTestClass(Class<?> type) {
    if (type == null) {
      return false;
    }
    for (Method method : type.getDeclaredMethods()) {
      boolean isSuite =
          method.getName().equals("suite") && Modifier.isStatic(method.getModifiers());
      if (isSuite || method.isAnnotationPresent(Test.class)) {
        return true;
      }
    }
    return type.isAnnotationPresent(RunWith.class)
        || junit.framework.Test.class.isAssignableFrom(type)
        || isTestClass(type.getSuperclass());
  }

  private static boolean hasTest(Description node, Predicate<Description> matches) {
    return node.isTest()
        ? matches.test(node)
        : node.getChildren().stream().anyMatch(child -> hasTest(child, matches));
  }

  private static Filter filterOf(Predicate<Description> isWanted) {
    return new Filter() {
      @Override
      public boolean shouldRun(Description node) {
        return hasTest(node, isWanted);
      }

      @Override
      public String describe() {
        return "the tests of a trial";
      }
    };
  }

  /** Passes JUnit's events on to the reporter. */
  private static final class Listener extends RunListener {
    final Map<String, Integer> tests = new HashMap<>();
    private final RunReporter reporter;
    private boolean aborted;

    Listener(RunReporter reporter) {
      this.reporter = reporter;
    }

    void declare(Description node) {
      node.getChildren().forEach(this::declare);
      if (node.isTest()) {
        String method = node.getMethodName() == null ? "" : node.getMethodName();
        tests.computeIfAbsent(
            node.getDisplayName(), id -> reporter.declare(id, node.getClassName(), method));
      }
    }

    @Override
    public void testStarted(Description test) {
      aborted = false;
      Integer known = tests.get(test.getDisplayName());
      reporter.open(known == null ? tests.values() : Collections.singleton(known));
    }

    @Override
    public void testFailure(Failure failure) {
      reporter.fail(failure.getException());
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
      aborted = true;
    }

    @Override
    public void testFinished(Description test) {
      if (!aborted) {
        reporter.countCase();
      }
      reporter.close();
    }
  }
}
