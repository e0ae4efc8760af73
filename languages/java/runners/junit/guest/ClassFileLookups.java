// Notices when tests look for the project's class files in order to read them.
package polymut.guest;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A test that reads a class file sees the switches in it, and not the mutant that is on. */
final class ClassFileLookups {
  /** The classes that only pass a lookup on. */
  private static final Pattern FORWARDERS = Pattern.compile("(java|javax|jdk|sun|polymut)\\..*");

  /** The libraries that read only declarations and annotations, which no switch stands for. */
  private static final Pattern DECLARATION_READERS =
      Pattern.compile(
          ".*\\.bytebuddy\\..*|(ch\\.qos|cucumber|io\\.cucumber|liquibase)\\..*"
              + "|org\\.apache\\.(catalina|ibatis|logging)\\..*"
              + "|org\\.(aspectj|flywaydb|glassfish|hibernate|jboss|junit|mockito|springframework|testng)\\..*");

  private static volatile boolean hasLookedUp;

  private ClassFileLookups() {}

  /** Records the lookup of a resource in these class folders, if the run is traced. */
  static void record(List<File> folders, String name) {
    if (ProbeState.tracing
        && folders.stream().anyMatch(folder -> holdsInstrumentedClass(folder, name))
        && !DECLARATION_READERS.matcher(caller()).matches()) {
      hasLookedUp = true;
    }
  }

  /** Returns whether there has been such a lookup since the last call. */
  static boolean take() {
    boolean result = hasLookedUp;
    hasLookedUp = false;
    return result;
  }

  private static boolean holdsInstrumentedClass(File folder, String name) {
    File resource = new File(folder, name);
    if (!resource.exists() || !new File(folder, "polymut/guest/Probe.class").exists()) {
      return false;
    }
    try (Stream<Path> files = Files.walk(resource.toPath())) {
      return files.anyMatch(file -> file.toString().endsWith(".class"));
    } catch (IOException | UncheckedIOException e) {
      return true;
    }
  }

  private static String caller() {
    return Stream.of(new Throwable().getStackTrace())
        .map(StackTraceElement::getClassName)
        .filter(name -> !FORWARDERS.matcher(name).matches())
        .findFirst()
        .orElse("");
  }
}
