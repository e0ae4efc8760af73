// Finds out whether tests may have left state in the JVM that no other check would see.
package polymut.guest;

import java.lang.reflect.Modifier;
import java.net.URLConnection;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Such state could make up for a later mutant, such as one that leaves out a registration. A JVM
 * without any is as good as a new one for showing that a mutant survives.
 *
 * <p>The project and its libraries are loaded anew for each trial, apart from the test frameworks.
 * So only the JDK and agents can hold their state, and any of those classes is taken to do so
 * unless it is listed here.
 */
final class UnwatchedState {
  /**
   * The classes that have no global state which their callers can set and read, or only such as
   * this class, {@link JvmGlobalState} or {@link JvmRegistries} watches.
   */
  private static final Pattern WATCHED =
      Pattern.compile(
          String.join(
              "|",
              "java\\.lang\\.((annotation|constant|invoke|ref|reflect|runtime)\\.)?[^.]+",
              "java\\.(io|math|text)\\.(?!ObjectInputFilter)[^.]+",
              "java\\.nio\\.((charset|file|file\\.attribute)\\.)?(?!FileSystems$)[^.]+",
              "java\\.time\\.((format|temporal)\\.)?[^.]+",
              "java\\.util\\.((function|jar|random|regex|stream|zip)\\.)?(?!Currency$)[^.]+",
              "java\\.util\\.concurrent\\.((atomic|locks)\\.)?(?!ForkJoinPool$)[^.]+",
              "java\\.net\\.(URI|URL|URL(ClassLoader|Connection|Decoder|Encoder))",
              "java\\.security\\.(AccessController|CodeSource|MessageDigest|Privileged\\w+)",
              "java\\.security\\.(ProtectionDomain|SecureRandom)",
              "java\\.sql\\.[^.]+",
              // The JDK's reflection defines classes that extend these.
              "(jdk\\.internal|sun)\\.reflect\\.\\w+AccessorImpl"));

  private static volatile String usedClass;

  private final Thread thread = Thread.currentThread();
  private final List<Object> initial = snapshot();

  /** Records that the tests' code refers to a class which all class loaders share. */
  static void recordUse(Class<?> type) {
    if (usedClass == null && !WATCHED.matcher(type.getName()).matches() && !isStateless(type)) {
      usedClass = type.getName();
    }
  }

  private static boolean isStateless(Class<?> type) {
    if (type.getName().startsWith("java.lang.instrument.")) {
      return false;
    }
    if (type.isInterface()) {
      return Arrays.stream(type.getMethods()).noneMatch(it -> Modifier.isStatic(it.getModifiers()));
    }
    return type.isEnum() || Throwable.class.isAssignableFrom(type);
  }

  /** Returns what may hold such state, or null. */
  String find(LeftoverThreads threads, JvmGlobalState initialState) {
    if (usedClass != null) {
      return usedClass;
    }
    if (threads.exist()) {
      return "a thread";
    }
    if (hasLoadedNativeLibrary()) {
      return "a native library";
    }
    if (hasCachedJar()) {
      return "the cache of jar files";
    }
    // The JDK reads some properties only once, so putting them back may come too late.
    return snapshot().equals(initial) && initialState.isUnchanged() ? null : "a setting of the JDK";
  }

  /** Returns whether a library from outside the JDK is loaded. Java 15 has moved their list. */
  private static boolean hasLoadedNativeLibrary() {
    return Stream.of("java.lang.ClassLoader", "jdk.internal.loader.NativeLibraries")
        .map(owner -> (Collection<?>) JdkInternals.staticField(owner + "#loadedLibraryNames"))
        .filter(Objects::nonNull)
        .flatMap(Collection::stream)
        .anyMatch(path -> !path.toString().startsWith(System.getProperty("java.home")));
  }

  /** Returns whether a URL has left a jar open that a later trial may write anew. */
  private static boolean hasCachedJar() {
    Map<?, ?> jars = copyOfMap("sun.net.www.protocol.jar.JarFileFactory#fileCache");
    String classPath = System.getenv("CLASSPATH");
    return jars != null
        && jars.values().stream().anyMatch(jar -> !classPath.contains(((JarFile) jar).getName()));
  }

  private List<Object> snapshot() {
    URLConnection connection =
        new URLConnection(null) {
          @Override
          public void connect() {}
        };
    return Arrays.asList(
        thread.getName(),
        thread.getPriority(),
        thread.getUncaughtExceptionHandler(),
        thread.getThreadGroup().getMaxPriority(),
        thread.getThreadGroup().activeGroupCount(),
        new HashMap<>(System.getenv()),
        copyOfMap("java.lang.ApplicationShutdownHooks#hooks"),
        connection.getUseCaches(),
        connection.getAllowUserInteraction(),
        copyOfMap("java.net.URLConnection#defaultCaching"),
        JdkInternals.staticField("java.net.URLConnection#fileNameMap"));
  }

  private static Map<?, ?> copyOfMap(String field) {
    Map<?, ?> map = (Map<?, ?>) JdkInternals.staticField(field);
    return map == null ? null : new HashMap<>(map);
  }
}
