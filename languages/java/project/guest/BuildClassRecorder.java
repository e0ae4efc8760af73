// A Java agent that records which of the project's classes run as part of its build.
package polymut.guest;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.security.CodeSource;
import java.security.ProtectionDomain;

/**
 * Runs in the build tool's JVM and in each that it starts, apart from those of the tests. It
 * appends the name of each class that is loaded from the project's folders to a file, and changes
 * no class.
 */
public final class BuildClassRecorder implements ClassFileTransformer {
  private final String tree = System.getenv("POLYMUT_JAVA_TREE").replace(File.separatorChar, '/');
  private final String file = System.getenv("POLYMUT_JAVA_LOADED_FILE");

  private BuildClassRecorder() {}

  public static void premain(String unused, Instrumentation instrumentation) {
    instrumentation.addTransformer(new BuildClassRecorder());
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] content) {
    CodeSource source = loader == null || domain == null ? null : domain.getCodeSource();
    // Surefire loads classes in Maven's JVM only to look for tests.
    if (source == null || loader.getClass().getName().startsWith("org.apache.maven.surefire.")) {
      return null;
    }
    try {
      String url = String.valueOf(source.getLocation());
      if (url.contains(tree)
          || URLDecoder.decode(url.replace("+", "%2B"), "UTF-8").contains(tree)) {
        try (OutputStream out = new FileOutputStream(file, true)) {
          out.write((user() + name + "\n").getBytes(StandardCharsets.UTF_8));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return null;
  }

  /** Says whether javac is loading the class, as it does an annotation processor. */
  private static String user() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      // Gradle loads the processors for javac.
      if (frame.getClassName().startsWith("com.sun.tools.javac.")
          || frame.getClassName().startsWith("org.gradle.api.internal.tasks.compile.")) {
        return "javac ";
      }
    }
    return "other ";
  }
}
