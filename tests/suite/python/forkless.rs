//! The fast engine as it runs on Windows, with a Python that has no `fork`.

use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const SITE: &str = "import os, sys
del os.fork, os.forkpty, os.register_at_fork, os.killpg, os.setpgid, os.waitid
sys.modules['fcntl'] = None
";

/// Takes `fork` away from the project's Python, and writes these settings.
pub fn forkless(repo: Repo, settings: &str) -> Repo {
    repo.write("../site/sitecustomize.py", SITE);
    let env = format!("{{ PYTHONPATH = {:?}, ORPHANS = {:?} }}", repo.outside("site"), repo.shared("orphans"));
    repo.write("polymut.toml", format!("{settings}[[project]]\npath = \".\"\nenv = {env}\n"));
    repo
}

#[test]
fn imports_caches_and_children_hide_no_kill() {
    forkless(Repo::fixture("python/ferry"), "").judge_fast(&["--operator=arithmetic,condition"]);
    let test = "import os, subprocess, sys

def test_in_a_child():
    assert not hasattr(os, 'fork')
    subprocess.run([sys.executable, '-c', 'import scales; assert scales.net(10) == 8 and scales.tare(1)'], check=True)
";
    forkless(super::scales(&[("tests/test_scales.py", test)]), "").judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn hostile_mutants_get_true_verdicts() {
    let repo = forkless(Repo::fixture("python/quarry"), "memory = 512\n");
    let run = repo.judge(&["--operator=condition"]);
    assert_eq!(run.mutants().iter().filter(|mutant| mutant.engine == "plain").count(), 1, "{}", run.stdout);
}
