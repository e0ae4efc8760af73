// The class loader that gives a run of tests its own copy of the project's classes and static
// state.
package polymut.guest;

import java.io.File;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntSupplier;

/**
 * Loads the project's classes and tests. It also loads their libraries anew, since those keep state
 * too, and since Mockito must be in the same loader as the classes that it mocks.
 */
final class TestClassLoader extends URLClassLoader implements IntSupplier {
  private static final String GUEST = "polymut.guest.";

  /** The one shared package through which tests can change the JVM. */
  private static final String AGENTS = "net.bytebuddy.agent.";

  /** The packages that all loaders share. They keep no state of the tests, and are slow to load. */
  private static final List<String> SHARED =
      new CopyOnWriteArrayList<>(
          Arrays.asList(
              "org.junit.",
              "junit.",
              "org.testng.",
              "org.opentest4j.",
              "org.apiguardian.",
              "org.hamcrest.",
              "net.bytebuddy.",
              "org.objenesis.",
              "org.apache.maven.surefire."));

  private static final ClassLoader HOST = TestClassLoader.class.getClassLoader();

  /** Whether all classes come from the host's loader, as in a JVM that runs its tests only once. */
  static volatile boolean sharesAll;

  static {
    registerAsParallelCapable();
  }

  /** The classes that were loaded from folders, and so were compiled from the project's sources. */
  final List<Class<?>> projectClasses = new CopyOnWriteArrayList<>();

  final StaticFields staticFields = new StaticFields(projectClasses);

  /** The JVM's global state as this loader's last run left it. */
  JvmGlobalState globalState;

  FrameworkDriver driver;

  /**
   * The only mutant that this loader serves, if any. Its copy of Probe reads this once, when it is
   * initialised.
   */
  volatile int mutant = Probe.ANY_MUTANT;

  private final List<File> folders = new ArrayList<>();
  private final Map<String, List<URL>> serviceFiles = new ConcurrentHashMap<>();

  TestClassLoader(List<String> classPath, JvmGlobalState globalState) throws MalformedURLException {
    super(new URL[0], HOST.getParent());
    this.globalState = globalState;
    for (String entry : classPath) {
      File file = new File(entry);
      addURL(file.toURI().toURL());
      if (file.isDirectory()) {
        folders.add(file);
      }
    }
  }

  @Override
  public int getAsInt() {
    return mutant;
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (sharesAll || comesFromHost(name) && !name.startsWith(AGENTS)) {
      return HOST.loadClass(name);
    }
    Class<?> type;
    try {
      type = comesFromHost(name) ? HOST.loadClass(name) : super.loadClass(name, resolve);
    } catch (ClassNotFoundException e) {
      // Agents and some of the JDK's tools belong to the application's loader.
      type = HOST.loadClass(name);
    }
    if (type.getClassLoader() != this) {
      UnwatchedState.recordUse(type);
    }
    return type;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    Class<?> type = super.findClass(name);
    if (!name.startsWith(GUEST) && isInFolder(name)) {
      projectClasses.add(type);
    }
    return type;
  }

  /** Overrides the method by which Java 9 and later find a class of a named module. */
  protected Class<?> findClass(String module, String name) {
    try {
      return findClass(name);
    } catch (ClassNotFoundException e) {
      return null;
    }
  }

  @Override
  public URL findResource(String name) {
    URL found = super.findResource(name);
    // The root of the tests' own folder is found first.
    if (found != null && !name.isEmpty() && !name.equals(".")) {
      ClassFileLookups.record(folders, name);
    }
    return found;
  }

  @Override
  public Enumeration<URL> findResources(String name) throws IOException {
    ClassFileLookups.record(folders, name);
    return super.findResources(name);
  }

  /** Overrides the method by which Java 9 and later find a resource of a named module. */
  protected URL findResource(String module, String name) {
    return findResource(name);
  }

  /**
   * Caches the resources that JUnit asks for in every run, since each lookup searches every module
   * and jar. They come from the host's loader, which also has the engines that the build tool adds.
   */
  @Override
  public Enumeration<URL> getResources(String name) throws IOException {
    if (!name.startsWith("META-INF/services/org.junit")
        && !name.equals("junit-platform.properties")) {
      return super.getResources(name);
    }
    if (!serviceFiles.containsKey(name)) {
      serviceFiles.put(name, Collections.list(HOST.getResources(name)));
    }
    return Collections.enumeration(serviceFiles.get(name));
  }

  /**
   * Returns whether a class comes from the host's loader. The project's class folders hold copies
   * of Probe and ProbeState, of which only Probe must be loaded anew.
   */
  private boolean comesFromHost(String name) {
    if (name.startsWith(GUEST)) {
      return !name.equals(Probe.class.getName());
    }
    return isShared(name) && !isInFolder(name);
  }

  /** Adds packages that all loaders share. It must be called before any test class is loaded. */
  static void share(String... packages) {
    SHARED.addAll(Arrays.asList(packages));
  }

  /** Returns whether a name lies in one of the packages that all loaders share. */
  static boolean isShared(String name) {
    return SHARED.stream().anyMatch(name::startsWith);
  }

  private boolean isInFolder(String name) {
    String path = name.replace('.', '/') + ".class";
    return folders.stream().anyMatch(folder -> new File(folder, path).isFile());
  }
}
