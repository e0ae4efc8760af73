//! A repository in a temporary folder, with sandboxes of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Run;

pub struct Repo {
    pub root: PathBuf,
    home: tempfile::TempDir,
}

/// Where `tests/tools/*.sh` install what the tests need.
pub fn tools(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools").join(name);
    assert!(path.exists(), "{} is missing: run the tests with tests/run.sh", path.display());
    path
}

impl Repo {
    /// An empty one, in a folder of this name.
    pub fn named(name: &str) -> Self {
        let home = tempfile::Builder::new().prefix("polymut-test-").tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join(name);
        fs::create_dir(&root).unwrap();
        ["temporary", "shared"].iter().for_each(|name| fs::create_dir(home.path().join(name)).unwrap());
        Self { root, home }
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let repo = Self::named("repo");
        files.iter().for_each(|(path, text)| repo.write(path, text));
        repo
    }

    /// A copy of a folder under `fixtures/`.
    pub fn fixture(name: &str) -> Self {
        let repo = Self::named("repo");
        repo.copy_fixture(name);
        repo
    }

    pub fn copy_fixture(&self, name: &str) {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name);
        for entry in ignore::WalkBuilder::new(&fixture).hidden(false).build().map(Result::unwrap) {
            let copy = self.root.join(entry.path().strip_prefix(&fixture).unwrap());
            if entry.path().is_dir() { fs::create_dir_all(copy) } else { fs::copy(entry.path(), copy).map(drop) }
                .unwrap();
        }
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// A place that a fixture's tests can really write to, for what they share with ours.
    pub fn shared(&self, name: &str) -> PathBuf {
        self.outside("shared").join(name)
    }

    /// A place outside the repository.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Gives `folder` the packages of `target/tools/<tool>/node_modules`.
    pub fn install_node_modules(&self, folder: &str, tool: &str) {
        let copy = |flags: &str| {
            let mut copy = Command::new("cp");
            copy.arg(flags)
                .arg(tools(tool).join("node_modules"))
                .arg(self.root.join(folder))
                .output()
                .unwrap()
                .status
                .success()
        };
        // Hard links are quicker, but cannot cross file systems.
        assert!(copy("-al") || copy("-a"));
    }

    /// Runs a set-up command at the root.
    pub fn shell(&self, line: &str) -> String {
        let output = Command::new("sh").args(["-c", line]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a script of `tests/clients` at the root, with polymut's environment. It gets the program as its last argument.
    #[track_caller]
    pub fn drive(&self, script: &str, arguments: &[&str]) {
        let (polymut, mut node) = (self.command(&[]), Command::new("node"));
        node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients").join(script)).args(arguments);
        node.arg(polymut.get_program()).current_dir(&self.root).env("NODE_PATH", tools("clients/node_modules"));
        let output = node.envs(polymut.get_envs().filter_map(|(name, value)| Some((name, value?)))).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    }

    /// polymut at the root, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_polymut"));
        command.args(arguments).current_dir(&self.root).env("TMPDIR", self.outside("temporary"));
        command.env("POLYMUT_WRITABLE", self.outside("shared")).env_remove("RUST_TEST_THREADS");
        command.env("VIRTUAL_ENV", Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/venv"));
        command
    }

    pub fn polymut(&self, arguments: &[&str]) -> Run {
        self.run(self.command(arguments))
    }

    /// Runs a command made by [`Self::command`], and checks that the tree is unchanged.
    pub fn run(&self, mut command: Command) -> Run {
        let before = self.fingerprint();
        let output = command.output().unwrap();
        let after = self.fingerprint();
        let changed: Vec<_> =
            before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect();
        assert!(changed.is_empty(), "polymut changed {changed:?}");
        Run::new(output, fs::read(self.root.join(".polymut/report.json")).ok())
    }

    /// `polymut run` with these arguments, which must exit 0. If the sources have marks, it must meet them.
    #[track_caller]
    pub fn judge(&self, arguments: &[&str]) -> Run {
        let run = self.polymut(&[&["run"], arguments].concat());
        if run.assert_exit(0).has_marks() {
            run.assert_marks();
        }
        run
    }

    /// A run in which the fast engine gave every verdict. The sources must have marks.
    #[track_caller]
    pub fn judge_fast(&self, arguments: &[&str]) -> Run {
        let run = self.judge(&[&["--jobs=1"], arguments].concat());
        assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"), "{}\n{}", run.stdout, run.stderr);
        run.assert_marks();
        run
    }

    /// A run of the plain engine. The sources must have marks.
    #[track_caller]
    pub fn judge_plain(&self, arguments: &[&str]) -> Run {
        let run = self.judge(&[&["--jobs=1", "--engine=plain"], arguments].concat());
        run.assert_marks();
        run
    }

    #[track_caller]
    pub fn assert_engines_agree(&self, arguments: &[&str]) {
        self.judge_fast(arguments).assert_agrees_with(&self.judge_plain(arguments));
    }

    pub fn fingerprint(&self) -> BTreeMap<PathBuf, (u64, std::time::SystemTime)> {
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".polymut");
        let entries = walk.build().map(Result::unwrap).map(|entry| (entry.metadata().unwrap(), entry.into_path()));
        let files = entries.filter(|(metadata, _)| !metadata.is_dir());
        files.map(|(metadata, path)| (path, (metadata.len(), metadata.modified().unwrap()))).collect()
    }
}
