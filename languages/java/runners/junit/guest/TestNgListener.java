// Passes TestNG's events on to the reporter.
package polymut.guest;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.testng.IConfigurationListener;
import org.testng.ISuite;
import org.testng.ISuiteListener;
import org.testng.ITestContext;
import org.testng.ITestListener;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;

/**
 * A test is a method of one class in one {@code <test>}. All rows of its data provider and all
 * instances of a factory count as that one test, since a mutant could renumber them.
 *
 * <p>TestNG does not announce a data provider, nor say which test a set-up method is for. So each
 * scope takes over what has happened since the one before.
 */
final class TestNgListener implements ISuiteListener, ITestListener, IConfigurationListener {
  private final RunReporter reporter;
  private final Predicate<ITestNGMethod> isSelected;
  private final Map<String, Integer> numbers = new HashMap<>();

  /** The tests of each class, by {@link #containerOf}. */
  private final Map<String, List<Integer>> members = new HashMap<>();

  private List<Integer> lastTest = Collections.emptyList();
  private boolean isInTest;

  TestNgListener(RunReporter reporter, Predicate<ITestNGMethod> isSelected) {
    this.reporter = reporter;
    this.isSelected = isSelected;
  }

  static Class<?> classOf(ITestNGMethod test) {
    return test.getTestClass().getRealClass();
  }

  static String idOf(ITestNGMethod test) {
    return containerOf(test) + "#" + test.getMethodName();
  }

  /** Returns whether a test is selected, or one that is depends on it. */
  boolean isDeclared(ITestNGMethod test) {
    return numbers.containsKey(idOf(test));
  }

  @Override
  public synchronized void onStart(ISuite suite) {
    Map<String, ITestNGMethod> byId = new LinkedHashMap<>();
    suite.getAllMethods().forEach(test -> byId.putIfAbsent(idOf(test), test));
    List<ITestNGMethod> all = new ArrayList<>(byId.values());
    for (ITestNGMethod test : all) {
      if (isSelected.test(test)) {
        int number = declare(test);
        dependencies(test, all).forEach(other -> reporter.declareNeed(number, declare(other)));
      }
    }
    reporter.endOverhead();
  }

  @Override
  public synchronized void onTestStart(ITestResult result) {
    endTest();
    Integer number = numbers.get(idOf(result.getMethod()));
    lastTest = Collections.singletonList(number == null ? declare(result.getMethod()) : number);
    reporter.openAfterSetUp(lastTest);
    isInTest = true;
  }

  @Override
  public void onTestSuccess(ITestResult result) {
    endCase(result, false);
  }

  @Override
  public void onTestFailedButWithinSuccessPercentage(ITestResult result) {
    endCase(result, false);
  }

  @Override
  public void onTestFailure(ITestResult result) {
    endCase(result, true);
  }

  @Override
  public synchronized void onTestSkipped(ITestResult result) {
    onTestStart(result);
    endTest();
  }

  @Override
  public void onConfigurationSuccess(ITestResult result) {
    if (!result.getMethod().isBeforeMethodConfiguration()) {
      endSetUp(result, false);
    }
  }

  @Override
  public void onConfigurationFailure(ITestResult result) {
    endSetUp(result, true);
  }

  // TestNG 6 has no default methods.
  @Override
  public void onConfigurationSkip(ITestResult result) {}

  @Override
  public void onStart(ITestContext context) {}

  @Override
  public void onFinish(ITestContext context) {}

  @Override
  public void onFinish(ISuite suite) {}

  /** Closes the scope of the running test, if there is one. */
  synchronized void endTest() {
    if (isInTest) {
      isInTest = false;
      reporter.close();
    }
  }

  private synchronized void endCase(ITestResult result, boolean hasFailed) {
    if (!isInTest) {
      onTestStart(result);
    }
    if (hasFailed) {
      reporter.fail(result.getThrowable());
    }
    reporter.countCase();
    endTest();
  }

  /** Reports a set-up or a clean-up in the scope of the tests that it serves. */
  private synchronized void endSetUp(ITestResult result, boolean hasFailed) {
    endTest();
    ITestNGMethod method = result.getMethod();
    List<Integer> served = Collections.emptyList();
    if (method.isAfterMethodConfiguration()) {
      served = lastTest;
    } else if (method.isBeforeMethodConfiguration()
        || method.isBeforeClassConfiguration()
        || method.isAfterClassConfiguration()) {
      served = members.getOrDefault(containerOf(method), served);
    }
    if (served.isEmpty()) {
      reporter.endOverhead();
    } else {
      reporter.openAfterSetUp(served);
    }
    if (hasFailed) {
      reporter.fail(result.getThrowable());
    }
    if (!served.isEmpty()) {
      reporter.close();
    }
  }

  private int declare(ITestNGMethod test) {
    String id = idOf(test);
    if (!numbers.containsKey(id)) {
      int number = reporter.declare(id, classOf(test).getName(), test.getMethodName());
      numbers.put(id, number);
      members.computeIfAbsent(containerOf(test), unused -> new ArrayList<>()).add(number);
      // One instance serves all tests of a class.
      if (test.getPriority() != 0 || hasInstanceFields(classOf(test))) {
        reporter.declareOrdered(number);
      }
    }
    return numbers.get(id);
  }

  private static String containerOf(ITestNGMethod method) {
    return method.getTestClass().getXmlTest().getName() + "/" + classOf(method).getName();
  }

  private static boolean hasInstanceFields(Class<?> type) {
    if (type == null || type.getClassLoader() == null) {
      return false;
    }
    for (Field field : StateDigest.fieldsOf(type)) {
      if (!Modifier.isStatic(field.getModifiers())) {
        return true;
      }
    }
    return hasInstanceFields(type.getSuperclass());
  }

  /** Returns the tests that must run before this one, however indirectly. */
  private static Set<ITestNGMethod> dependencies(ITestNGMethod test, List<ITestNGMethod> all) {
    Set<ITestNGMethod> found = new LinkedHashSet<>();
    Deque<ITestNGMethod> unvisited = new ArrayDeque<>(Collections.singleton(test));
    while (!unvisited.isEmpty()) {
      ITestNGMethod next = unvisited.pop();
      if (next.getMethodsDependedUpon().length + next.getGroupsDependedUpon().length > 0) {
        for (ITestNGMethod other : all) {
          if (other != test && dependsOn(next, other) && found.add(other)) {
            unvisited.push(other);
          }
        }
      }
    }
    return found;
  }

  /** Methods and groups are named by regular expressions, the former with or without a class. */
  private static boolean dependsOn(ITestNGMethod test, ITestNGMethod other) {
    String name = other.getMethodName();
    Predicate<String> isItsName =
        pattern ->
            pattern.equals(classOf(other).getName() + "." + name)
                || (classOf(other).getName() + "." + name).matches(pattern)
                || classOf(test) == classOf(other)
                    && (name.matches(pattern) || pattern.endsWith("." + name));
    Predicate<String> isItsGroup =
        pattern -> Stream.of(other.getGroups()).anyMatch(group -> group.matches(pattern));
    return test.getTestClass().getXmlTest() == other.getTestClass().getXmlTest()
        && (Stream.of(test.getMethodsDependedUpon()).anyMatch(isItsName)
            || Stream.of(test.getGroupsDependedUpon()).anyMatch(isItsGroup));
  }
}
