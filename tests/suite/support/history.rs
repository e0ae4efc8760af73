//! A repository with a past, for the tests of pull requests and of the cache.

use super::{Repo, Run};

const GIT: &str = "git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always";

/// Each function has a test file of its own. Of their four mutants under `FEW`, `age <= 12` survives.
pub const FARE: &str =
    "def is_long(kilometres):\n    return kilometres >= 10\n\n\ndef is_child(age):\n    return age < 12\n";
pub const LONG_TEST: &str =
    "from fare import is_long\n\n\ndef test_long():\n    assert is_long(10)\n    assert not is_long(0)\n";
pub const CHILD_TEST: &str = "from fare import is_child\n\n\ndef test_child():\n    assert is_child(3)\n";

impl Repo {
    /// A pytest project in `fares`, committed to `main`, with another branch checked out.
    pub fn fares() -> Self {
        let repo = Self::named("repo");
        repo.write_fares("fares");
        repo.branch_off();
        repo
    }

    pub fn write_fares(&self, folder: &str) {
        for (file, text) in
            [("fare.py", FARE), ("test_long.py", LONG_TEST), ("test_child.py", CHILD_TEST), ("pytest.ini", "")]
        {
            self.write(&format!("{folder}/{file}"), text);
        }
    }

    pub fn branch_off(&self) {
        self.git("init -q -b main");
        self.commit();
        self.git("checkout -q -b work");
    }

    pub fn git(&self, arguments: &str) -> String {
        self.shell(&format!("{GIT} {arguments}"))
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -q -m change");
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "no `{old}` in {file}");
        self.write(file, self.read(file).replace(old, new));
    }
}

impl Run {
    /// `replacement status` for each mutant, with its `change` if it has one.
    pub fn outline(&self) -> Vec<String> {
        let line = |mutant: super::Mutant| format!("{} {} {}", mutant.replacement, mutant.status, mutant.change);
        self.mutants().into_iter().map(|mutant| line(mutant).trim_end().to_owned()).collect()
    }

    pub fn reused(&self) -> usize {
        self.mutants().iter().filter(|mutant| mutant.reused).count()
    }

    pub fn started_a_runner(&self) -> bool {
        self.stderr.contains("running the baseline")
    }
}
