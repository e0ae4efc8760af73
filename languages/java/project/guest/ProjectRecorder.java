// Describes Maven's model of a module for MavenRecorder.
package polymut.guest;

import java.io.File;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Properties;

/** Reads a {@code MavenProject} or a {@code MavenSession} by reflection. */
final class ProjectRecorder {
  /** The phases that {@code mvn verify} has and {@code mvn test} lacks. */
  private static final List<String> LATER_PHASES =
      Arrays.asList(
          "prepare-package",
          "package",
          "pre-integration-test",
          "integration-test",
          "post-integration-test",
          "verify");

  private ProjectRecorder() {}

  /** Returns a module's source folders, and its archives with the class folder that each packs. */
  static Properties describe(Object project) throws ReflectiveOperationException {
    Path folder = ((File) get(project, "getBasedir")).toPath();
    Properties record = new Properties();
    record.put("folder", folder.toString());
    putPaths(record, "mainRoot", folder, get(project, "getCompileSourceRoots"));
    putPaths(record, "testRoot", folder, get(project, "getTestCompileSourceRoots"));
    Properties properties = (Properties) get(project, "getProperties");
    record.put("encoding", properties.getProperty("project.build.sourceEncoding", ""));

    List<Object> artifacts = new ArrayList<>(all(project, "getAttachedArtifacts"));
    artifacts.add(get(project, "getArtifact"));
    for (Object artifact : artifacts) {
      // Maven 4 writes the file of a pom when it is asked for it.
      File file = "pom".equals(get(artifact, "getType")) ? null : (File) get(artifact, "getFile");
      if (file != null && file.isFile()) {
        record.put("archive." + file, packedFolder(get(project, "getBuild"), artifact));
      }
    }
    return record;
  }

  /** Returns whether Failsafe or Surefire runs tests after the phase {@code test} in any module. */
  static boolean hasIntegrationTests(Object session) throws ReflectiveOperationException {
    Properties given = (Properties) get(session, "getUserProperties");
    for (Object project : all(session, "getProjects")) {
      String byPom = ((Properties) get(project, "getProperties")).getProperty("skipITs");
      boolean isSkipped = Boolean.parseBoolean(given.getProperty("skipITs", byPom));
      for (Object plugin : all(project, "getBuildPlugins")) {
        for (Object execution : all(plugin, "getExecutions")) {
          Object name = get(plugin, "getArtifactId");
          Object phase = get(execution, "getPhase");
          Collection<?> goals = all(execution, "getGoals");
          boolean isLate = LATER_PHASES.contains(phase);
          boolean isFailsafe =
              name.equals("maven-failsafe-plugin") && goals.contains("integration-test");
          if (isFailsafe && !isSkipped && (isLate || phase == null)
              || name.equals("maven-surefire-plugin") && goals.contains("test") && isLate) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /** Adds a collection of files or file names as a list of full paths. It may be null. */
  static void putPaths(Properties record, String key, Path folder, Object files) {
    List<String> paths = new ArrayList<>();
    if (files != null) {
      for (Object file : (Collection<?>) files) {
        paths.add(folder.resolve(file.toString()).normalize().toString());
      }
    }
    TestJvmRecorder.putList(record, key, paths);
  }

  static Object get(Object target, String getter) throws ReflectiveOperationException {
    Method method = target.getClass().getMethod(getter);
    // Its class may not be public.
    method.setAccessible(true);
    return method.invoke(target);
  }

  static Collection<?> all(Object target, String getter) throws ReflectiveOperationException {
    return (Collection<?>) get(target, getter);
  }

  /** Returns an empty string for an archive that is not simply made from a class folder. */
  private static Object packedFolder(Object build, Object artifact)
      throws ReflectiveOperationException {
    Object classifier = get(artifact, "getClassifier");
    if (classifier == null || classifier.equals("") || classifier.equals("classes")) {
      return get(build, "getOutputDirectory");
    }
    return classifier.equals("tests") ? get(build, "getTestOutputDirectory") : "";
  }
}
