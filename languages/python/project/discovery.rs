//! Describes each Python project: its sources, its other files, and the other projects whose tests run its code.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::commands::{self, PythonDeclaration, PythonTestCommand, PythonTestFacts};
use super::conventions::{MANIFESTS, PythonConventions};
use super::dependencies::PythonDependencies;
use super::distribution::PythonDistribution;
use super::file_uses::{self, ApparentUse};
use super::folders::PythonFileTree;
use super::import_graph::{PythonImportGraph, PythonSearchPath};
use crate::adapter::FileListing;
use crate::model::{Omission, is_inside, join, name_of, path_and_parents, relative_to};

/// The folders and files of one Python project. All paths are relative to the root.
#[derive(Debug, PartialEq, Eq)]
pub struct PythonLayout {
    pub path: String,
    pub sources: Vec<String>,
    pub other_code: Vec<(String, Omission)>,
    /// The folders from which its sources are imported.
    pub import_roots: Vec<String>,
    /// The projects inside it, whose tests run as their own suites.
    pub nested_projects: Vec<String>,
    /// Whether tests might be collected from one of its sources.
    pub may_collect_sources: bool,
    /// The commands that can run its tests, the best first.
    pub test_commands: Vec<PythonTestCommand>,
    pub dependents: Vec<PythonDependent>,
}

/// Another project whose tests run a project's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PythonDependent {
    pub path: String,
    /// The paths whose tests are left out when they do.
    pub ignored: Vec<String>,
    /// Whether its tests only might load the code by a computed name, which they can if that code is installed for them.
    pub needs_installation: bool,
}

/// Returns the Python projects, without those that hold only tests which judge no other.
pub fn find_projects(listing: &FileListing) -> Vec<PythonLayout> {
    let repository = PythonRepository::read(listing);
    let omissions = repository.omissions();
    let mut layouts = Vec::from_iter(repository.projects.keys().map(|folder| repository.layout(folder, &omissions)));
    for tester in repository.tree.tested(&repository.projects) {
        let used = repository.used_by(tester, &layouts);
        let nested = Vec::from_iter(repository.nested_in(tester));
        let loads_by_name = used.iter().any(|file| repository.graph.scan(file).loads_by_name);
        for layout in layouts.iter_mut().filter(|layout| layout.path != tester) {
            let (mut ignored, mut needs_installation) = (nested.clone(), false);
            if repository.has_doctests_only_in(tester, &layout.path) {
                ignored.retain(|folder| *folder != layout.path);
                ignored.extend(parts_without_sources(layout));
            } else if !layout.sources.iter().any(|file| used.contains(file.as_str())) {
                if !loads_by_name || layout.sources.is_empty() {
                    continue;
                }
                needs_installation = true;
            }
            layout.dependents.push(PythonDependent { path: tester.to_owned(), ignored, needs_installation });
        }
    }
    let testers: HashSet<String> = layouts.iter().flat_map(|it| &it.dependents).map(|it| it.path.clone()).collect();
    let has_only_tests =
        |it: &PythonLayout| it.sources.is_empty() && it.other_code.iter().all(|(_, why)| *why == Omission::TestCode);
    // Such a project may also test a native extension.
    layouts.retain(|layout| !has_only_tests(layout) || repository.has_extensions || testers.contains(&layout.path));
    layouts
}

/// The Python projects of a repository, with their settings and imports.
struct PythonRepository<'a> {
    listing: &'a FileListing,
    tree: PythonFileTree<'a>,
    /// The sorted files of each project, by its folder.
    projects: BTreeMap<&'a str, Vec<&'a str>>,
    conventions: BTreeMap<&'a str, PythonConventions>,
    search_paths: BTreeMap<&'a str, PythonSearchPath<'a>>,
    graph: PythonImportGraph<'a>,
    dependencies: PythonDependencies<'a>,
    declarations: Vec<PythonDeclaration>,
    /// Whether a manifest declares a native extension.
    has_extensions: bool,
}

impl<'a> PythonRepository<'a> {
    fn read(listing: &'a FileListing) -> Self {
        let tree = PythonFileTree::new(listing);
        let projects = tree.projects();
        let search_path = |(&folder, files): (&&'a str, &Vec<&'a str>)| {
            let is_outside_tests =
                |file: &&&str| PythonConventions::test_folder_of(relative_to(file, folder)).is_none();
            let usual = files.iter().filter(is_outside_tests).filter(|file| !tree.is_auxiliary(file, folder));
            let folders = usual.filter_map(|file| tree.import_root(file, folder)).chain([folder]).collect();
            (folder, PythonSearchPath { files: files.clone(), folders })
        };
        let search_paths: BTreeMap<_, _> = projects.iter().map(search_path).collect();
        let graph = PythonImportGraph::read(listing, &Vec::from_iter(search_paths.values()), &tree.packages);
        let conventions = projects.keys().map(|&folder| (folder, PythonConventions::of(listing, folder))).collect();
        let dependencies =
            PythonDependencies::read(listing, &projects.keys().chain(&tree.manifests).copied().collect());
        let declarations =
            commands::declarations(listing, &projects.keys().flat_map(|it| path_and_parents(it)).collect());
        let has_extensions = !super::extensions::declared(listing).is_empty();
        Self { listing, tree, projects, conventions, search_paths, graph, dependencies, declarations, has_extensions }
    }

    /// Returns the folders of the packages that only show or measure the code of another.
    fn examples(&self) -> HashSet<&'a str> {
        let mut files: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for &file in self.projects.values().flatten() {
            files.entry(self.dependencies.home_of(file).unwrap_or(".")).or_default().push(file);
        }
        let is_example = |package: &&PythonDistribution| {
            let own = files.get(package.folder).map_or(&[][..], Vec::as_slice);
            let uses_others = || {
                self.dependencies.required_by([package.folder].into()).len() > 1
                    || self.graph.reachable(own.iter().copied(), |_, _| true).len() > own.len()
            };
            let has_tests = own.iter().any(|file| self.graph.scan(file).has_tests);
            package.folder != "." && package.looks_like_example(has_tests) && uses_others()
        };
        self.dependencies.distributions.iter().filter(is_example).map(|package| package.folder).collect()
    }

    fn apparent_use(&self, file: &'a str, folder: &str, examples: &HashSet<&str>) -> ApparentUse {
        let by_name =
            ApparentUse::of_test_name(file, folder, &self.projects[folder], &self.conventions[folder], &self.graph);
        let by_text = self.graph.scan(file).framework_file.and_then(|kind| ApparentUse::of_framework_file(file, kind));
        match (by_name, by_text) {
            (_, Some(kind @ ApparentUse::TestRunner)) | (None | Some(ApparentUse::NamedLikeTests), Some(kind)) => kind,
            (Some(kind @ (ApparentUse::Tests | ApparentUse::AmongTests)), _) => kind,
            _ if examples.iter().any(|example| is_inside(file, example)) => ApparentUse::EXAMPLE_PACKAGE,
            _ if self.tree.is_auxiliary(file, folder) => ApparentUse::SCRIPT,
            _ => by_name.unwrap_or(ApparentUse::Product),
        }
    }

    /// Returns the files of all projects that are no sources.
    fn omissions(&self) -> BTreeMap<&'a str, Omission> {
        let (mut uses, mut named) = (BTreeMap::new(), Vec::new());
        let examples = self.examples();
        for (&folder, files) in &self.projects {
            uses.extend(files.iter().map(|&file| (file, self.apparent_use(file, folder, &examples))));
            for manifest in MANIFESTS.iter().map(|name| join(folder, name)) {
                for (module, is_entry) in
                    file_uses::modules_in_manifest(&self.listing.read(&manifest).unwrap_or_default())
                {
                    let found = self.graph.resolve(&module, &manifest, &self.search_paths[folder].folders);
                    named.extend(found.into_iter().map(|file| (file, is_entry)));
                }
            }
        }
        file_uses::omissions(&uses, &named, &self.graph, |file| self.tree.is_script(file))
    }

    /// Describes a project without its dependents.
    fn layout(&self, folder: &str, omissions: &BTreeMap<&str, Omission>) -> PythonLayout {
        let files = || self.projects[folder].iter().copied();
        let sources = || files().filter(|file| !omissions.contains_key(file));
        let holders: BTreeSet<&str> = sources().filter_map(|file| self.tree.import_root(file, folder)).collect();
        let import_roots: BTreeSet<&str> = holders.into_iter().map(|it| self.above_namespace(it, folder)).collect();
        let may_be_collected = |file: &str| self.graph.scan(file).has_tests || self.conventions[folder].is_test(file);
        let nested_projects = Vec::from_iter(self.nested_in(folder));
        let tests = files().filter(|file| omissions.get(file) == Some(&Omission::TestCode));
        let facts = PythonTestFacts {
            listing: self.listing,
            folder,
            files: &self.projects[folder],
            tests: tests.map(|file| (file, self.graph.scan(file))).collect(),
            nested: &nested_projects,
            packages: &self.tree.packages,
            // Only pytest can run single tests against the mutants of an extension.
            requires_pytest: self.has_extensions || self.dependencies.is_required_in(folder, "pytest"),
        };
        PythonLayout {
            test_commands: commands::test_commands(&facts, &self.declarations),
            path: folder.to_owned(),
            sources: sources().map(str::to_owned).collect(),
            other_code: files().filter_map(|file| Some((file.to_owned(), omissions.get(file)?.clone()))).collect(),
            import_roots: import_roots.into_iter().map(str::to_owned).collect(),
            nested_projects,
            may_collect_sources: sources().any(may_be_collected),
            dependents: Vec::new(),
        }
    }

    /// Returns the folder from which the packages in `holder` are imported. If it is a namespace package, it must stay
    /// off the import path, where its `celery` or `yaml` would hide the installed one.
    fn above_namespace(&self, holder: &'a str, project: &str) -> &'a str {
        if holder == project || name_of(holder) == "src" || self.tree.manifests.contains(holder) {
            return holder;
        }
        self.graph
            .namespace_root(holder, &self.projects[project])
            .filter(|root| is_inside(root, project))
            .unwrap_or(holder)
    }

    fn nested_in(&self, folder: &str) -> impl Iterator<Item = String> {
        let is_nested = move |other: &&&str| **other != folder && is_inside(other, folder);
        self.projects.keys().filter(is_nested).map(|other| (*other).to_owned())
    }

    /// Returns the files that a project's tests may run: those that it imports, those of the packages that it
    /// requires, and those of the projects whose folders it names where it starts programs.
    fn used_by(&self, tester: &str, layouts: &[PythonLayout]) -> HashSet<&'a str> {
        let own = &self.projects[tester];
        let is_launched = |layout: &&PythonLayout| {
            own.iter().any(|file| self.graph.scan(file).launch_words.contains(name_of(&layout.path)))
        };
        let launched = layouts.iter().filter(is_launched).flat_map(|layout| &self.projects[layout.path.as_str()]);
        let homes: BTreeSet<&str> = own.iter().filter_map(|file| self.dependencies.home_of(file)).collect();
        let others = &self.dependencies.required_by(homes.clone()) - &homes;
        let is_required = |file: &&&str| self.dependencies.home_of(file).is_some_and(|home| others.contains(home));
        let required = self.projects.values().flatten().filter(|_| !others.is_empty()).filter(is_required);
        self.graph.reachable(own.iter().chain(launched).chain(required).copied(), |_, _| true)
    }

    /// Returns whether the settings of `outer` collect doctests inside another project, and that project's do not.
    /// A project with no settings for pytest uses those above it.
    fn has_doctests_only_in(&self, outer: &str, inner: &str) -> bool {
        let (around, own) = (&self.conventions[outer], &self.conventions[inner]);
        let is_collected = is_inside(inner, outer) && around.collects_in(relative_to(inner, outer));
        is_collected && around.runs_doctests && own.file.is_some() && !own.runs_doctests
    }
}

/// Returns the largest folders and files of a project that hold Python and none of its sources.
fn parts_without_sources(layout: &PythonLayout) -> BTreeSet<String> {
    let with_sources: HashSet<&str> = layout.sources.iter().flat_map(|file| path_and_parents(file)).collect();
    let largest = |(file, _): &(String, Omission)| {
        path_and_parents(file).take_while(|path| !with_sources.contains(path)).last().map(str::to_owned)
    };
    layout.other_code.iter().filter_map(largest).collect()
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::model::parent;

    /// Finds the projects among files that are given as `name` or `name=text`.
    pub fn layouts(files: &[&str]) -> Vec<PythonLayout> {
        let root = tempfile::tempdir().unwrap();
        let mut names = Vec::new();
        for (name, text) in files.iter().map(|file| file.split_once('=').unwrap_or((file, ""))) {
            std::fs::create_dir_all(root.path().join(parent(name))).unwrap();
            std::fs::write(root.path().join(name), text).unwrap();
            names.push(name.to_owned());
        }
        names.sort();
        find_projects(&FileListing { root: root.path().to_owned(), files: names })
    }

    /// Describes each project as `path: sources (import roots)`.
    fn found(files: &[&str]) -> Vec<String> {
        let shown = |it: PythonLayout| format!("{}: {} ({})", it.path, it.sources.join(" "), it.import_roots.join(" "));
        layouts(files).into_iter().map(shown).collect()
    }

    /// Describes each suite of another project as `project by tester without ignored paths`.
    fn dependents(files: &[&str]) -> Vec<String> {
        let of_project = |it: PythonLayout| {
            let shown = move |PythonDependent { path, ignored, needs_installation }| {
                format!(
                    "{} by {path} without {ignored:?}{}",
                    it.path,
                    if needs_installation { " if installed" } else { "" }
                )
            };
            it.dependents.into_iter().map(shown)
        };
        layouts(files).into_iter().flat_map(of_project).collect()
    }

    #[test]
    fn what_the_product_imports_is_a_source_whatever_its_name() {
        let files = [
            "pyproject.toml=[project.scripts]\nrun = 'app.load_test:main'",
            "app/__init__.py=from . import ab_test\nimport testing.kit, examples.first",
            "app/ab_test.py=def test_group(user): import docs.text",
            "app/load_test.py",
            "docs/text.py",
            "docs/conf.py",
            "examples/first.py",
            "examples/second.py=import app",
            "testing/kit.py",
            "tests/test_app.py=import app.load_test",
        ];
        let [layout] = &layouts(&files)[..] else { panic!("there is one project") };
        let sources = "app/__init__.py app/ab_test.py app/load_test.py docs/text.py examples/first.py testing/kit.py";
        assert_eq!(layout.sources.join(" "), sources);
        let others = layout.other_code.iter().map(|(file, why)| (file.as_str(), *why == Omission::TestCode));
        assert_eq!(
            Vec::from_iter(others),
            [("docs/conf.py", false), ("examples/second.py", false), ("tests/test_app.py", true)]
        );
        assert!(layout.may_collect_sources);
    }

    #[test]
    fn a_file_with_the_name_of_a_test_and_no_tests_is_test_code_if_only_tests_use_it() {
        let files = [
            "pytest.ini=[pytest]\nDJANGO_SETTINGS_MODULE = app.test_settings",
            "app/__init__.py=import utils",
            "app/test_settings.py",
            "app/test_helpers.py",
            "app/t_test.py",
            "run_tests.py=import tests.utils",
            "smoke_test.py",
            "testing/fakes.py",
            "tests/utils.py",
            "tests/test_t_test.py=from app import t_test, test_helpers\nfrom testing import fakes",
        ];
        assert_eq!(found(&files), [".: app/__init__.py app/t_test.py run_tests.py smoke_test.py (.)"]);
    }

    #[test]
    fn the_tests_of_every_project_that_uses_the_code_judge_it() {
        let files = [
            "pytest.ini",
            "tests/test_all.py=from shop import main",
            "shop/setup.py",
            "shop/src/shop/__init__.py=import money, config",
            "shop/src/config.py",
            "shop/test_shop.py=def test_it(): pass",
            "money/setup.py",
            "money/money.py",
            "money/test_money.py=import pytest, money",
            "tool/setup.py",
            "tool/config.py",
            "tool/test_tool.py=import pytest",
            "e2e/tox.ini",
            "e2e/test_e2e.py=import pytest, subprocess\nsubprocess.run(['../tool/config.py'])",
        ];
        let nested = r#"["e2e", "money", "shop", "tool"]"#;
        let expected = [
            format!("money by . without {nested}"),
            "money by shop without []".to_owned(),
            format!("shop by . without {nested}"),
            "tool by e2e without []".to_owned(),
        ];
        assert_eq!(dependents(&files), expected);
    }

    #[test]
    fn doctests_count_whichever_project_collects_them() {
        let doctests = "[pytest]\naddopts = --doctest-modules";
        let (outer, inner) = (format!("pytest.ini={doctests}"), format!("a/pytest.ini={doctests}"));
        assert_eq!(found(&["tox.ini", "tests/test_all.py", &inner, "a/a.py"]), ["a: a/a.py (a)"]);
        let files = [&outer, "conftest.py", "a/pytest.ini=[pytest]", "a/a.py", "a/tests/unit/test_a.py"];
        assert_eq!(dependents(&files), [r#"a by . without ["a/tests"]"#]);
    }

    #[test]
    fn tests_documents_and_build_scripts_are_no_sources() {
        let aside = [
            "setup.py",
            "conftest.py",
            "docs/conf.py",
            "tests/data.py",
            "tests/app/setup.py",
            "a/b_test.py=def test(): 1",
        ];
        let sources = ["a/__init__.py", "a/__main__.py", "a/setup.py"];
        assert_eq!(found(&[&aside[..], &sources].concat()), [".: a/__init__.py a/__main__.py a/setup.py (.)"]);
    }

    #[test]
    fn pytest_settings_name_more_tests() {
        for settings in [
            "pytest.ini=[pytest]\npython_files =\n  check_*.py\n",
            "setup.cfg=[tool:pytest]\r\npython_files: x.py check_*.py\r\n",
            "pyproject.toml=[tool.pytest.ini_options]\npython_files = 'check_*.py'",
            "pyproject.toml=[tool.pytest]\npython_files = ['check_*.py']",
        ] {
            assert_eq!(found(&[settings, "src/a.py", "check_a.py=def test(): 1"]), [".: src/a.py (src)"], "{settings}");
        }
    }

    #[test]
    fn a_member_is_a_project_only_with_tests_of_its_own_and_outside_a_workspace() {
        let members =
            ["tests/test_all.py", "a/setup.py", "a/src/a.py", "b/setup.py", "b/b.py", "b/test_b.py=def test(): 1"];
        let with = |manifest| found(&[&members[..], &[manifest]].concat());
        assert_eq!(with("pyproject.toml"), [".: a/src/a.py (a/src)", "b: b/b.py (b)"]);
        assert_eq!(with("pyproject.toml=[tool.uv.workspace]"), [".: a/src/a.py b/b.py (a/src b)"]);
        let narrow = "pyproject.toml=[tool.uv.workspace]\n[tool.pytest]\ntestpaths = ['tests']";
        assert_eq!(with(narrow), with("pyproject.toml"));
    }

    #[test]
    fn tests_make_a_project_without_a_manifest() {
        let files = [
            "api/src/a/__init__.py",
            "api/src/a/tests/unit/test_a.py",
            "job/j.py",
            "job/test_j.py=def test(): 1",
            "ci/x.py",
        ];
        assert_eq!(found(&files), ["api: api/src/a/__init__.py (api/src)", "job: job/j.py (job)"]);
    }

    #[test]
    fn a_declared_dependency_counts_and_so_may_one_that_is_loaded_by_name() {
        let plugin =
            ["plugin/pyproject.toml=[project]\nname = 'Shop_Plugin'", "plugin/p.py", "plugin/test_p.py=def test(): 1"];
        let with = |files: &[&str]| dependents(&[&plugin[..], &["shop/test_s.py=def test(): 1"], files].concat());
        for manifest in [
            "shop/pyproject.toml=[dependency-groups]\ndev = ['shop-plugin>=1']",
            "shop/pyproject.toml=[tool.poetry.dependencies]\nother = { path = '../plugin' }",
            "shop/setup.py=setup(install_requires=['shop.plugin'])",
            "shop/pytest.ini=[pytest]\npythonpath = ../plugin",
        ] {
            assert_eq!(with(&[manifest]), ["plugin by shop without []"], "{manifest}");
        }
        assert_eq!(
            with(&["shop/setup.py", "shop/s.py=import_module(name)"]),
            ["plugin by shop without [] if installed"]
        );
        assert_eq!(with(&["shop/setup.py", "shop/s.py=import_module('json')"]), [""; 0]);
    }

    #[test]
    fn migrations_are_known_by_their_text_and_a_test_runner_is_test_code() {
        let files = [
            "setup.py",
            "manage.py=if __name__ == '__main__': execute_from_command_line(sys.argv)",
            "settings.py=TEST_RUNNER = 'runner.Runner'",
            "runner.py=class Runner(DiscoverRunner): pass",
            "history/first.py=from django.db import migrations\nclass Migration(migrations.Migration): pass",
            "db/env.py=from alembic import context\ncontext.run_migrations()",
            "db/a1.py=import op\nrevision: str = 'a1'\ndown_revision: str | None = None",
            "migrations/birds.py=class Migration(Journey): pass",
        ];
        assert_eq!(found(&files), [".: migrations/birds.py settings.py (.)"]);
    }

    #[test]
    fn a_member_that_shows_or_measures_another_is_not_the_product() {
        let is_product = |folder: &str, manifest: &str, code: &str, library: &str| {
            let own = [format!("{folder}/pyproject.toml=[project]\n{manifest}"), format!("{folder}/member.py={code}")];
            let library = format!("lib/lib.py={library}");
            let files = ["pyproject.toml=[tool.uv.workspace]", "lib/setup.py", &library, &own[0], &own[1]];
            found(&files).concat().contains("member.py")
        };
        assert!(!is_product("apps/examples/hello", "scripts = { hello = 'member:main' }", "import lib", ""));
        assert!(!is_product("speed", "dependencies = ['pyperf']", "import lib", ""));
        assert!(!is_product("tour", "description = 'A demo of lib'", "import lib", ""));
        assert!(is_product("apps/examples/hello", "", "import lib", "import member"));
        assert!(is_product("benchmark", "", "", ""));
        assert!(is_product("sample-tracker", "", "import lib", ""));
    }

    #[test]
    fn sphinx_folders_build_hooks_and_the_helpers_of_tests_are_no_sources() {
        let with = |others: &[&str]| {
            found(&[&["setup.py", "app.py", "test_app.py=import base.test\ndef test(): 1"], others].concat()).concat()
        };
        let docs = ["docs/__init__.py", "docs/conf.py", "docs/index.rst", "docs/plugin/setup.py", "docs/plugin/p.py"];
        assert_eq!(with(&docs), ".: app.py (.)");
        assert_eq!(with(&docs[..2]), ".: app.py docs/__init__.py docs/conf.py (.)");
        assert_eq!(with(&["hatch_build.py", "base/test.py=class Base(TestCase): pass"]), ".: app.py (.)");
        let apart = ["src/setup.py", "src/a.py", "tests/pytest.ini", "tests/refs.py", "tests/test_a.py=import a, refs"];
        assert_eq!(found(&apart), ["src: src/a.py (src)", "tests:  ()"]);
    }

    #[test]
    fn a_namespace_package_is_not_put_on_the_import_path() {
        let roots = |source: &str, import: &str| {
            layouts(&["setup.py", source, &format!("tests/test_a.py={import}")])[0].import_roots.join(" ")
        };
        assert_eq!(roots("app/celery/__init__.py=import celery", "from app import celery"), ".");
        assert_eq!(roots("parts/acme/yaml/__init__.py", "from acme.yaml import load"), "parts");
        assert_eq!(roots("lib/shop/__init__.py", "import shop, lib.other"), "lib");
        assert_eq!(roots("shop/shop/__init__.py", "from shop import shop"), "shop");
    }

    #[test]
    fn a_stray_script_is_no_project() {
        assert_eq!(found(&["release.py", "main.c", "Makefile"]), [""; 0]);
        assert_eq!(found(&["release.py"]), [".: release.py (.)"]);
    }
}
