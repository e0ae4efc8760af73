//! The user goes on working during a run, and large data is not copied.

use super::{ALL_LEVELS, KERNEL_LEVELS, Scenario, assert_true_verdicts, at_levels};
use crate::support::samples::{DOOR_CHECK, DOOR_SURVIVOR, FEW};
use crate::support::{Run, wait_until};

impl Scenario {
    /// Runs polymut with this `test` command, and calls `meanwhile` with its id during the survivor's trial.
    pub(super) fn run_around(&self, test: &str, meanwhile: impl FnOnce(u32)) -> Run {
        let (waits, goes_on) = (self.shared("waits"), self.shared("goes-on"));
        self.configure_command(&format!(
            "if grep -q '{DOOR_SURVIVOR}' door.py; then touch {}; until [ -e {} ]; do sleep 0.02; done; fi; {test}",
            waits.display(),
            goes_on.display()
        ));
        self.write("polymut.toml", self.read("polymut.toml") + "[timeouts]\ngrace = 600\n");
        let mut command = self.command(&["run", FEW, "--jobs=1"]);
        let polymut =
            command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap();
        wait_until("the survivor's trial is under way", || waits.exists());
        meanwhile(polymut.id());
        std::fs::write(goes_on, "").unwrap();
        Run::new(polymut.wait_with_output().unwrap(), std::fs::read(self.root.join(".polymut/report.json")).ok())
    }
}

#[test]
fn edits_during_a_run_change_no_verdict_and_are_not_undone() {
    at_levels(ALL_LEVELS, |it| {
        it.shell("mkdir tests .venv && touch .venv/pyvenv.cfg && echo 7 | tee tests/changed tests/deleted top");
        let test = format!(
            "[ \"$(cat tests/* top | xargs)\" = '7 7 7' ] || exit 1
             for _ in $(seq 500); do [ -z \"$(find . -name added)\" ] && {{ {DOOR_CHECK}; exit; }}; sleep 0.02; done; exit 1"
        );
        let edits = "echo 8 | tee tests/changed tests/added added next door.py; mv next top; rm tests/deleted";
        assert_true_verdicts(&it.run_around(&test, |_| _ = it.shell(edits)));
        assert_eq!(it.shell("cat tests/* added top door.py | xargs"), "8 8 8 8 8\n");
    });
}

#[test]
fn large_data_is_read_in_place() {
    at_levels(KERNEL_LEVELS, |it| {
        it.shell("mkdir dumps assets && echo dumps >.gitignore && head -c 30M /dev/zero | tee dumps/a >assets/b");
        let run = it.run_around(&format!("cmp dumps/a assets/b && {DOOR_CHECK}"), |_| {
            let kilobytes = it.shell("du -sk ../temporary/*/*/run-* 2>/dev/null | cut -f1");
            assert!(kilobytes.trim().parse::<u32>().unwrap() < 2000, "{kilobytes}");
        });
        assert_true_verdicts(&run);
    });
}

#[test]
fn an_edit_to_a_tracked_file_that_was_too_large_to_copy_leaves_the_run_incomplete() {
    at_levels(KERNEL_LEVELS, |it| {
        it.shell("truncate -s 30M table.bin");
        let run =
            it.run_around(&format!("head -c1 table.bin; {DOOR_CHECK}"), |_| _ = it.shell("truncate -s 31M table.bin"));
        run.assert_exit(4).assert_says("table.bin changed during the run");
        it.shell("truncate -s 30M table.bin");
        assert_eq!(it.judge_door().reused(), 0);
    });
}
