// Makes a test class loader's classes members of the named modules that Surefire puts them in.
package polymut.guest;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Defines a layer of modules in each new loader, so that services, resources and reflection work as
 * they do on the module path. It needs Java 9, and is compiled only for a project that has modules.
 */
final class NamedModules implements Consumer<ClassLoader>, ModuleFinder {
  private final Map<String, ModuleReference> modules = new HashMap<>();
  private final List<String> options;
  private final Configuration configuration;

  /** The first field is the module path, and the others are the JVM's options on modules. */
  NamedModules(List<String> fields) throws IOException {
    options = fields.subList(1, fields.size());
    Path[] path =
        Arrays.stream(fields.get(0).split(File.pathSeparator)).map(Paths::get).toArray(Path[]::new);
    for (ModuleReference module : ModuleFinder.of(path).findAll()) {
      if (!ModuleLayer.boot().findModule(module.descriptor().name()).isPresent()) {
        modules.put(module.descriptor().name(), withDescriptor(module, adjusted(module)));
      }
    }
    Set<String> roots = new HashSet<>(modules.keySet());
    List<String> added = Arrays.asList(String.join(",", valuesOf("--add-modules=")).split(","));
    if (!added.contains("ALL-MODULE-PATH")) {
      roots.retainAll(added);
    }
    configuration =
        ModuleLayer.boot().configuration().resolveAndBind(this, ModuleFinder.of(), roots);
  }

  @Override
  public Optional<ModuleReference> find(String name) {
    return Optional.ofNullable(modules.get(name));
  }

  @Override
  public Set<ModuleReference> findAll() {
    return new HashSet<>(modules.values());
  }

  @Override
  public void accept(ClassLoader loader) {
    ModuleLayer.Controller layer =
        ModuleLayer.defineModules(
            configuration, Collections.singletonList(ModuleLayer.boot()), name -> loader);
    // The host's module holds JUnit and the code that reads static fields.
    Module host = NamedModules.class.getModule();
    for (Module module : layer.layer().modules()) {
      layer.addReads(module, host).addReads(module, loader.getUnnamedModule());
      module.getPackages().forEach(name -> layer.addOpens(module, name, host));
      for (String target : targetsOf("--add-reads=" + module.getName())) {
        layer.layer().findModule(target).ifPresent(other -> layer.addReads(module, other));
      }
      for (String name : module.getPackages()) {
        String source = module.getName() + "/" + name;
        for (String target : targetsOf("--add-exports=" + source)) {
          layer.addExports(
              module, name, layer.layer().findModule(target).orElse(loader.getUnnamedModule()));
        }
        for (String target : targetsOf("--add-opens=" + source)) {
          layer.addOpens(
              module, name, layer.layer().findModule(target).orElse(loader.getUnnamedModule()));
        }
      }
    }
  }

  /**
   * Returns a module's descriptor with the packages that are patched into it, and without that of
   * the probes. A module whose classes all loaders share is left empty.
   */
  private ModuleDescriptor adjusted(ModuleReference module) throws IOException {
    ModuleDescriptor own = module.descriptor();
    Path folder = Paths.get(module.location().get());
    if (!Files.isDirectory(folder)) {
      boolean isShared = own.packages().stream().anyMatch(it -> TestClassLoader.isShared(it + "."));
      return isShared ? ModuleDescriptor.newAutomaticModule(own.name()).build() : own;
    }
    Set<String> packages = new HashSet<>(own.packages());
    for (String patches : valuesOf("--patch-module=" + own.name() + "=")) {
      for (String patch : patches.split(File.pathSeparator)) {
        packages.addAll(packagesIn(Paths.get(patch)));
      }
    }
    packages.removeAll(Arrays.asList("", "polymut.guest"));
    try (InputStream descriptor = Files.newInputStream(folder.resolve("module-info.class"))) {
      return ModuleDescriptor.read(descriptor, () -> packages);
    }
  }

  private static Set<String> packagesIn(Path folder) {
    try (Stream<Path> files = Files.isDirectory(folder) ? Files.walk(folder) : Stream.empty()) {
      return files
          .filter(file -> file.toString().endsWith(".class"))
          .map(file -> folder.relativize(file.getParent()).toString())
          .map(name -> name.replace(File.separatorChar, '.'))
          .collect(Collectors.toSet());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ModuleReference withDescriptor(
      ModuleReference module, ModuleDescriptor descriptor) {
    return new ModuleReference(descriptor, module.location().orElse(null)) {
      @Override
      public ModuleReader open() throws IOException {
        return module.open();
      }
    };
  }

  /** Returns the modules that are listed after this start of an option and an equals sign. */
  private List<String> targetsOf(String start) {
    List<String> targets = new ArrayList<>();
    valuesOf(start + "=").forEach(list -> targets.addAll(Arrays.asList(list.split(","))));
    return targets;
  }

  private List<String> valuesOf(String prefix) {
    return options.stream()
        .filter(option -> option.startsWith(prefix))
        .map(option -> option.substring(prefix.length()))
        .collect(Collectors.toList());
  }
}
