// A Java agent that records how Surefire has started the JVM in which it runs.
package polymut.guest;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;

/** Writes its records into a folder next to its own jar. It changes no class. */
public final class TestJvmRecorder {
  static final String JAR = "polymut-agent.jar";
  private static final String AGENT_OPTION = "-javaagent:";

  private TestJvmRecorder() {}

  /** Runs before Surefire's main class, while its configuration files still exist. */
  public static void premain(String unused) throws IOException {
    // The options before this agent's are the project's. Those after it are Surefire's own.
    List<String> options = new ArrayList<>();
    for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      if (option.startsWith(AGENT_OPTION) && option.endsWith(JAR)) {
        record(options, new File(option.substring(AGENT_OPTION.length())).toPath().getParent());
        return;
      }
      options.add(option);
    }
  }

  private static void record(List<String> options, Path goalFolder) throws IOException {
    List<File> files = configurationFiles();
    Path folder = Files.createDirectories(goalFolder.resolve(provider(files)));
    File end = folder.resolve("jvm-end").toFile();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> touch(end)));
    // Of several JVMs for one provider, the first is recorded.
    if (!folder.resolve("jvm").toFile().createNewFile()) {
      return;
    }
    // Any JVM gets these from its environment again.
    for (String variable : Arrays.asList("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")) {
      for (String inherited : System.getenv().getOrDefault(variable, "").split("\\s+")) {
        options.remove(inherited);
      }
    }
    Properties jvm = new Properties();
    putList(jvm, "option", options);
    jvm.put("javaHome", System.getProperty("java.home"));
    jvm.put("folder", System.getProperty("user.dir"));
    jvm.put("modulePath", System.getProperty("jdk.module.path", ""));
    List<String> all = new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
    all.removeIf(
        option -> !option.matches("--(add-(modules|reads|opens|exports)|patch-module)=.*"));
    putList(jvm, "moduleOption", all);
    store(jvm, folder.resolve("jvm"));

    for (int index = 0; index < files.size(); index++) {
      Files.copy(files.get(index).toPath(), folder.resolve("surefire-" + index));
    }
  }

  /** Returns the class that runs the tests in this JVM. One goal may start several in turn. */
  private static String provider(List<File> files) throws IOException {
    Properties settings = new Properties();
    if (!files.isEmpty()) {
      try (InputStream in = Files.newInputStream(files.get(0).toPath())) {
        settings.load(in);
      }
    }
    return settings.getProperty("providerConfiguration", "unknown");
  }

  private static void touch(File file) {
    try {
      Files.write(file.toPath(), new byte[1]);
    } catch (IOException unwritable) {
      // What the tests have left then counts as built.
    }
  }

  /**
   * Returns the files that Surefire's arguments name: first the provider's settings, and then the
   * system properties if there are any. Their paths are absolute, or relative to an earlier
   * argument. The JVM keeps the arguments joined by spaces, so every run of words is tried.
   */
  private static List<File> configurationFiles() {
    List<String> words = Arrays.asList(System.getProperty("sun.java.command").split(" ", -1));
    List<File> files = new ArrayList<>();
    File folder = null;
    for (int start = 0; start < words.size(); start++) {
      for (int end = start + 1; end <= words.size(); end++) {
        File path = new File(String.join(" ", words.subList(start, end)));
        File resolved = path.isAbsolute() ? path : new File(folder, path.getPath());
        if (path.isAbsolute() && path.isDirectory()) {
          folder = path;
        } else if (path.getName().endsWith("tmp") && resolved.isFile()) {
          files.add(resolved);
        }
      }
    }
    return files;
  }

  /** Adds the items as {@code KEY.0}, {@code KEY.1} and so on, as Surefire writes its own lists. */
  static void putList(Properties properties, String key, List<String> items) {
    for (int index = 0; index < items.size(); index++) {
      properties.put(key + "." + index, String.valueOf(items.get(index)));
    }
  }

  static void store(Properties properties, Path file) throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      properties.store(out, null);
    }
  }
}
