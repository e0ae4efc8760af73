<!-- Registers MavenRecorder with Maven. -->
<component-set>
  <components>
    <component>
      <role>org.apache.maven.execution.MojoExecutionListener</role>
      <role-hint>polymut</role-hint>
      <implementation>polymut.guest.MavenRecorder</implementation>
    </component>
  </components>
</component-set>
