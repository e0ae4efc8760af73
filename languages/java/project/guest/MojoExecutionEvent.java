// A declaration to compile MavenRecorder against. At run time Maven supplies the real type.
package org.apache.maven.execution;

/** One execution of a plugin's goal. Its methods are called by reflection. */
public abstract class MojoExecutionEvent {}
