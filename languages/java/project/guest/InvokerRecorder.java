// Finds out for MavenRecorder whether the build tests sample projects with the Invoker plugin.
package polymut.guest;

import static polymut.guest.ProjectRecorder.all;
import static polymut.guest.ProjectRecorder.get;

import java.io.File;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collection;
import java.util.Properties;

/** Reads the plugin's executions from a {@code MavenSession} by reflection. */
final class InvokerRecorder {
  private InvokerRecorder() {}

  /**
   * Returns null if no module runs the plugin. Otherwise it returns a local repository outside the
   * reactor that a pom gives the plugin, or an empty string if there is none.
   */
  static String repository(Object session) throws ReflectiveOperationException {
    Properties given = (Properties) get(session, "getUserProperties");
    Path reactor = Paths.get((String) get(session, "getExecutionRootDirectory"));
    boolean runs = false;
    String outside = "";
    for (Object project : all(session, "getProjects")) {
      String byPom = ((Properties) get(project, "getProperties")).getProperty("invoker.skip");
      Path folder = ((File) get(project, "getBasedir")).toPath();
      for (Object plugin : all(project, "getBuildPlugins")) {
        if (!get(plugin, "getArtifactId").equals("maven-invoker-plugin")) {
          continue;
        }
        for (Object execution : all(plugin, "getExecutions")) {
          Collection<?> goals = all(execution, "getGoals");
          String skip =
              setting(execution, "skipInvocation", given.getProperty("invoker.skip", byPom));
          boolean isOff = Boolean.parseBoolean(skip) || "none".equals(get(execution, "getPhase"));
          runs |= !isOff && (goals.contains("run") || goals.contains("integration-test"));
          String repository = setting(execution, "localRepositoryPath", "");
          if (repository.contains("${")
              || !repository.isEmpty()
                  && !folder.resolve(repository).normalize().startsWith(reactor)) {
            outside = repository;
          }
        }
      }
    }
    return runs ? outside : null;
  }

  private static String setting(Object execution, String name, String otherwise)
      throws ReflectiveOperationException {
    Object all = get(execution, "getConfiguration");
    Object child =
        all == null ? null : all.getClass().getMethod("getChild", String.class).invoke(all, name);
    Object value = child == null ? null : get(child, "getValue");
    return value == null ? otherwise : (String) value;
  }
}
