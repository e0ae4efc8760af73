// A declaration to compile MavenRecorder against. At run time Maven supplies the real type.
package org.apache.maven.execution;

/** The extension point through which Maven announces each execution of a plugin's goal. */
public interface MojoExecutionListener {
  void beforeMojoExecution(MojoExecutionEvent event);

  void afterMojoExecutionSuccess(MojoExecutionEvent event);

  void afterExecutionFailure(MojoExecutionEvent event);
}
