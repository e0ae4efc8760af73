<!-- Registers the extensions with Maven. -->
<component-set>
  <components>
    <component>
      <role>org.apache.maven.execution.MojoExecutionListener</role>
      <role-hint>polymut</role-hint>
      <implementation>polymut.guest.MavenRecorder</implementation>
    </component>
    <component>
      <role>org.apache.maven.execution.MojoExecutionListener</role>
      <role-hint>polymut-test-folder</role-hint>
      <implementation>polymut.guest.TestFolderOverride</implementation>
    </component>
  </components>
</component-set>
