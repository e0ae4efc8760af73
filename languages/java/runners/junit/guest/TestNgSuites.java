// Makes TestNG's suites from a list of classes, and adjusts any suite for a trial.
package polymut.guest;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.testng.annotations.AfterGroups;
import org.testng.annotations.AfterSuite;
import org.testng.annotations.AfterTest;
import org.testng.annotations.BeforeGroups;
import org.testng.annotations.BeforeSuite;
import org.testng.annotations.BeforeTest;
import org.testng.annotations.Factory;
import org.testng.annotations.Listeners;
import org.testng.annotations.Test;
import org.testng.xml.XmlClass;
import org.testng.xml.XmlMethodSelector;
import org.testng.xml.XmlSuite;
import org.testng.xml.XmlTest;

/** Works on TestNG's model of its XML files. */
final class TestNgSuites {
  private static final String SUREFIRE_SELECTOR =
      "org.apache.maven.surefire.testng.utils.GroupMatcherMethodSelector";

  /** The annotations by which one class takes part in the tests of others. */
  private static final List<Class<? extends Annotation>> SHARED_SET_UP =
      Arrays.asList(
          AfterGroups.class,
          AfterSuite.class,
          AfterTest.class,
          BeforeGroups.class,
          BeforeSuite.class,
          BeforeTest.class,
          Listeners.class);

  private TestNgSuites() {}

  /** Returns the suites that hold these classes, by the names in their own annotations. */
  static List<XmlSuite> of(List<String> classes, boolean needsTests, Map<String, Object> options)
      throws ReflectiveOperationException {
    List<XmlMethodSelector> selectors = groupSelectors(options);
    Map<String, XmlSuite> suites = new LinkedHashMap<>();
    Map<List<String>, XmlTest> tests = new HashMap<>();
    for (String name : classes) {
      Class<?> type = Thread.currentThread().getContextClassLoader().loadClass(name);
      if (needsTests && !has(type, Test.class)) {
        continue;
      }
      Test own = type.getAnnotation(Test.class);
      String suiteName = own == null || own.suiteName().isEmpty() ? "suite" : own.suiteName();
      String testName = own == null || own.testName().isEmpty() ? "test" : own.testName();
      XmlSuite suite = suites.computeIfAbsent(suiteName, unused -> new XmlSuite());
      suite.setName(suiteName);
      XmlTest test =
          tests.computeIfAbsent(Arrays.asList(suiteName, testName), unused -> new XmlTest(suite));
      test.setName(testName);
      test.setMethodSelectors(new ArrayList<>(selectors));
      XmlClass entry = new XmlClass(name);
      entry.setIndex(test.getXmlClasses().size());
      test.getXmlClasses().add(entry);
    }
    return new ArrayList<>(suites.values());
  }

  /**
   * Makes tests run one at a time, so that each hit belongs to one of them. If classes are
   * selected, it also removes those that they do not need, since TestNG instantiates every class.
   */
  static void adjust(List<XmlSuite> suites, Set<Class<?>> selected) {
    boolean mayRemove = !selected.isEmpty() && selected.stream().noneMatch(TestNgSuites::needsAny);
    for (XmlSuite suite : suites) {
      suite.setParallel(XmlSuite.ParallelMode.NONE);
      suite.setDataProviderThreadCount(1);
      for (XmlTest test : suite.getTests()) {
        test.setParallel(XmlSuite.ParallelMode.NONE);
        if (mayRemove && test.getXmlDependencyGroups().isEmpty()) {
          removeUnneeded(test.getXmlClasses(), selected);
        }
      }
      adjust(suite.getChildSuites(), selected);
    }
  }

  /** Returns Surefire's selector if it is there, since that reads groups as an expression. */
  private static List<XmlMethodSelector> groupSelectors(Map<String, Object> options)
      throws ReflectiveOperationException {
    List<XmlMethodSelector> selectors = new ArrayList<>();
    Class<?> type = SurefireFilters.find(SUREFIRE_SELECTOR);
    if (type != null && (options.containsKey("-groups") || options.containsKey("-excludegroups"))) {
      type.getMethod("setGroups", String.class, String.class)
          .invoke(null, options.get("-groups"), options.get("-excludegroups"));
      XmlMethodSelector selector = new XmlMethodSelector();
      selector.setName(SUREFIRE_SELECTOR);
      selector.setPriority(9999);
      selectors.add(selector);
    }
    return selectors;
  }

  private static void removeUnneeded(List<XmlClass> classes, Set<Class<?>> selected) {
    Set<AnnotatedElement> kept = new HashSet<>();
    for (XmlClass entry : classes) {
      if (selected.contains(entry.getSupportClass())) {
        kept.addAll(sharedSetUp(entry.getSupportClass()));
      }
    }
    classes.removeIf(
        entry -> {
          Class<?> type = entry.getSupportClass();
          boolean addsSetUp = kept.addAll(sharedSetUp(type));
          return !selected.contains(type) && !addsSetUp && !has(type, Factory.class);
        });
  }

  private static List<AnnotatedElement> sharedSetUp(Class<?> type) {
    List<AnnotatedElement> parts = partsOf(type);
    parts.removeIf(
        part -> SHARED_SET_UP.stream().allMatch(mark -> part.getDeclaredAnnotation(mark) == null));
    return parts;
  }

  /** Returns whether a test of this class may depend on one of any other. */
  private static boolean needsAny(Class<?> type) {
    return partsOf(type).stream()
        .map(part -> part.getAnnotation(Test.class))
        .filter(Objects::nonNull)
        .anyMatch(
            test ->
                test.dependsOnGroups().length > 0
                    || Stream.of(test.dependsOnMethods()).anyMatch(name -> name.contains(".")));
  }

  private static boolean has(Class<?> type, Class<? extends Annotation> mark) {
    return partsOf(type).stream().anyMatch(part -> part.isAnnotationPresent(mark));
  }

  /** Returns a class and its supertypes, each with its methods and constructors. */
  private static List<AnnotatedElement> partsOf(Class<?> type) {
    List<AnnotatedElement> parts = new ArrayList<>();
    if (type != null && type != Object.class) {
      parts.add(type);
      parts.addAll(Arrays.asList(type.getDeclaredMethods()));
      parts.addAll(Arrays.asList(type.getDeclaredConstructors()));
      parts.addAll(partsOf(type.getSuperclass()));
      Stream.of(type.getInterfaces()).forEach(other -> parts.addAll(partsOf(other)));
    }
    return parts;
  }
}
