// One life of the project's classes: a loader of their own, and so static state of their own.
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

/** Libraries are loaded anew too, since they keep state, and Mockito needs its subjects' loader. */
final class World extends URLClassLoader implements IntSupplier {
  private static final String GUEST = "polymut.guest.";

  /** These hold nothing of the tests', and are slow to load. */
  private static final String[] SHARED = {
    "org.junit.",
    "junit.",
    "org.opentest4j.",
    "org.apiguardian.",
    "org.hamcrest.",
    "net.bytebuddy.",
    "org.objenesis.",
    "org.apache.maven.surefire."
  };

  private static final ClassLoader HOST = World.class.getClassLoader();

  static {
    registerAsParallelCapable();
  }

  /** The classes that came from folders, and so from the project's own sources. */
  final List<Class<?>> projectClasses = new CopyOnWriteArrayList<>();

  final Statics statics = new Statics(projectClasses);
  Ambience ambience;
  Driver driver;

  /** The only one that this world serves. Its probes ask once, when they are first called. */
  volatile int mutant = Probe.ANY_MUTANT;

  private final List<File> folders = new ArrayList<>();
  private final Map<String, List<URL>> serviceFiles = new ConcurrentHashMap<>();

  World(List<String> classPath, Ambience ambience) throws MalformedURLException {
    super(new URL[0], HOST.getParent());
    this.ambience = ambience;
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
    if (isShared(name)) {
      return HOST.loadClass(name);
    }
    try {
      return super.loadClass(name, resolve);
    } catch (ClassNotFoundException e) {
      // Agents and some of the JDK's tools belong to the application's loader.
      return HOST.loadClass(name);
    }
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    Class<?> type = super.findClass(name);
    if (!name.startsWith(GUEST) && isInFolder(name)) {
      projectClasses.add(type);
    }
    return type;
  }

  /** JUnit asks for these in every run, and each answer means a search of every module and jar. */
  @Override
  public Enumeration<URL> getResources(String name) throws IOException {
    if (!name.startsWith("META-INF/services/org.junit")
        && !name.equals("junit-platform.properties")) {
      return super.getResources(name);
    }
    if (!serviceFiles.containsKey(name)) {
      serviceFiles.put(name, Collections.list(super.getResources(name)));
    }
    return Collections.enumeration(serviceFiles.get(name));
  }

  /** The probe and the board also lie among the project's classes. */
  private boolean isShared(String name) {
    if (name.startsWith(GUEST)) {
      return !name.equals(Probe.class.getName());
    }
    return Arrays.stream(SHARED).anyMatch(name::startsWith) && !isInFolder(name);
  }

  private boolean isInFolder(String name) {
    String path = name.replace('.', '/') + ".class";
    return folders.stream().anyMatch(folder -> new File(folder, path).isFile());
  }
}
