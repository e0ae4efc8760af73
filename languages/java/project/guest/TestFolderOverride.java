// A Maven core extension that applies polymut's `working-directory`.
package polymut.guest;

import static polymut.guest.ProjectRecorder.get;

import java.io.File;
import java.util.Properties;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;

/**
 * Makes Surefire and Failsafe start the tests in {@code polymut.testFolder}, if that is set. They
 * have no property for this, and a pom's own setting would override one.
 */
public final class TestFolderOverride implements MojoExecutionListener {
  @Override
  public void beforeMojoExecution(MojoExecutionEvent event) {
    try {
      Properties given = (Properties) get(get(event, "getSession"), "getUserProperties");
      String folder = given.getProperty("polymut.testFolder");
      Object mojo = get(event, "getMojo");
      if (folder != null && MavenRecorder.startsTestJvms(mojo)) {
        mojo.getClass().getMethod("setWorkingDirectory", File.class).invoke(mojo, new File(folder));
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("polymut cannot set the tests' folder", e);
    }
  }

  @Override
  public void afterMojoExecutionSuccess(MojoExecutionEvent event) {}

  @Override
  public void afterExecutionFailure(MojoExecutionEvent event) {}
}
