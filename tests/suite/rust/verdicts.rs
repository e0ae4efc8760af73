//! The verdicts that switches, filters or a process for each test could get wrong.

use super::{MANIFEST, scales};
use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

#[test]
fn state_from_an_earlier_test_counts_wherever_it_is_kept_and_a_slow_mutant_survives() {
    let repo = scales(
        r#"fn stock() -> std::sync::MutexGuard<'static, Vec<i32>> {
            static STOCK: std::sync::Mutex<Vec<i32>> = std::sync::Mutex::new(Vec::new());
            STOCK.lock().unwrap()
        }

        pub fn lend(amount: i32) {
            stock().push(amount - 4); // is: all-killed
        }

        pub fn owed() -> Option<i32> {
            stock().last().map(|amount| {
                amount + 7 // is: all-killed
            })
        }

        pub fn settle(rounds: u64) -> bool {
            let mut left = rounds / 4000; // is: all-survived
            while left != 0 {
                left -= 1;
            }
            true
        }

        #[test] fn a_loan() { lend(4) }
        #[test] fn b_count() { assert!(stock().iter().all(|amount| *amount == 0)) }
        #[test] fn c_debt() { assert!(owed().is_none_or(|amount| amount == 7)) }
        #[test] fn d_rest() { assert!(settle(5000)) }"#,
    );
    repo.write(".cargo/config.toml", "[env]\nRUST_TEST_THREADS = \"1\"\n");
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
fn a_recursion_is_judged_by_the_stack_that_it_has_without_switches() {
    // Each deletable statement adds a copy of `depth`, and so of its array, to the instrumented frame.
    let library = "pub fn depth(left: usize) -> usize {
            let block = [0_u8; 8192];
            std::hint::black_box(&block);
            std::hint::black_box(&block);
            std::hint::black_box(&block);
            if left == 0 { 0 } else { depth(left.saturating_sub(1)) }
        }

        pub fn too_deep(left: usize) -> usize {
            depth(left / 20) // is: fast, detected
        }

        pub fn in_a_child(left: usize) -> usize {
            depth(left / 10) // is: fast, undetected
        }

        pub fn at_the_limit(left: usize) -> usize {
            depth(left - 120) // is: plain, detected
        }

        #[test] fn shallow() { assert_eq!(too_deep(20), 0) }
        #[test] fn deep() { assert_eq!(depth(150) + at_the_limit(200), 0) }";
    let child = "#[test] fn child() { assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_scales\")).output().unwrap().status.success()) }";
    let repo = Repo::with_files(&[
        ("Cargo.toml", &format!("{MANIFEST}[lib]\ndoctest = false\n")),
        ("src/lib.rs", library),
        ("src/main.rs", "fn main() { scales::in_a_child(60); }"),
        ("tests/child.rs", child),
    ]);
    repo.write("polymut.toml", "include = [\"src/lib.rs\"]\n");
    let run = repo.judge(&["--jobs=1", ARITHMETIC, "--operator=statement"]);
    assert_eq!(run.mutant("left * 10").status, "Survived");
}

#[test]
fn a_doctest_that_must_not_compile_kills_a_mutant_of_a_const_fn() {
    let repo = scales(
        "/// ```compile_fail
        /// const EMPTY: () = assert!(scales::spare(2) != 0);
        /// ```
        pub const fn spare(load: i32) -> i32 {
            load - 2 // is: plain, all-killed
        }",
    );
    repo.judge(&["--jobs=1", ARITHMETIC]);
}

#[test]
fn a_computed_constant_is_switched_and_a_mutant_that_breaks_its_evaluation_is_unviable() {
    let library = "const fn steps(top: u8) -> [u8; 2] {
            let half = top / 2; // is: fast, all-killed
            [half, top - 9] // is: fast, all-survived
        }

        const fn spare(load: u8) -> u8 {
            load + 200 // is: unviable
        }

        const fn width() -> usize {
            1 + 1 // is: plain, all-killed
        }

        pub const STEPS: &[u8] = &steps(20 - 10); // is: fast, all-killed
        pub const UNUSED: u8 = spare(1);
        const WIDTH: usize = width();

        pub fn first() -> &'static u8 {
            assert!([0; WIDTH].len() == 2);
            &STEPS[1 - 1] // is: fast, all-killed
        }

        #[test] fn weights() { assert_eq!(*first(), 5) }";
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n");
    Repo::with_files(&[("Cargo.toml", &manifest), ("src/lib.rs", library)]).judge(&["--jobs=1", ARITHMETIC]);
}

#[test]
fn a_tie_in_a_types_own_order_counts_as_infected() {
    let library = "#[derive(PartialEq)]
        pub struct Job(u8, char);
        impl PartialOrd for Job {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> { self.0.partial_cmp(&other.0) }
        }
        pub fn is_later(one: Job, other: Job) -> bool { one > other } // is: fast, all-killed
        #[test] fn apart() { assert!(is_later(Job(2, 'a'), Job(1, 'b'))) }
        #[test] fn tied() { std::thread::sleep(std::time::Duration::from_millis(30)); assert!(!is_later(Job(1, 'a'), Job(1, 'b'))) }";
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n");
    Repo::with_files(&[("Cargo.toml", &manifest), ("src/lib.rs", library)]).judge(&["--jobs=1", "--operator=boundary"]);
}

#[test]
fn constants_that_are_read_only_at_run_time_are_switched() {
    let library = "const TARE: u8 = 9 - 2; // is: fast, all-killed
        const DOUBLE: u8 = TARE * 2; // is: fast, all-survived
        const ROWS: &[(&str, &[u8])] = &[(\"a\", &[4 - 1, 2]), (\"b\", &[DOUBLE])]; // is: fast, all-killed
        const TOP: u8 = 200 - 100; // is: unviable
        const FLOOR: u8 = 3 - 1; // is: plain, all-killed
        const LARGE: [u8; 20_000] = [5 - 1; 20_000]; // is: plain, all-killed

        pub fn first(load: u8) -> Option<u8> {
            match load {
                FLOOR => None,
                _ => Some(TARE.min(TOP).max(ROWS[0].1[0]).min(u8::MAX)),
            }
        }

        pub fn rest() -> (u8, u8) {
            (ROWS[0].1[0], LARGE[0])
        }

        #[test] fn weights() { assert_eq!((first(2), first(0), rest()), (None, Some(7), (3, 4))) }";
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n");
    Repo::with_files(&[("Cargo.toml", &manifest), ("src/lib.rs", library)]).judge(&["--jobs=1", ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_computed_constant_that_is_moved_out_of_stays_with_the_compiler() {
    let library = "pub struct Pan(pub u8);
        const fn pan(load: u8) -> Pan { Pan(load - 2) } // is: plain, all-killed
        const PAN: Pan = pan(3);
        pub fn fresh(more: u8) -> (Pan, u8) { (PAN, more + 1) } // is: fast, all-killed
        #[test] fn weights() { assert!(matches!(fresh(1), (Pan(1), 2))) }";
    Repo::with_files(&[("Cargo.toml", MANIFEST), ("src/lib.rs", library)]).judge(&["--jobs=1", ARITHMETIC]);
}

#[test]
fn a_path_dependency_is_judged_by_the_tests_of_every_workspace_that_uses_it() {
    let library = "pub fn own(load: i32) -> i32 { load - 2 } // is: all-killed
        pub fn lent(load: i32) -> i32 { load - 3 } // is: all-killed
        pub fn beside(load: i32) -> i32 { load - 5 } // is: all-killed
        pub fn idle(load: i32) -> i32 { load - 4 } // is: not-reached
        #[test] fn weights() { assert_eq!(own(2), 0) }";
    let manifest = |name, more| format!("{}[lib]\ndoctest = false\n{more}", MANIFEST.replace("scales", name));
    let repo = Repo::with_files(&[
        ("shop/Cargo.toml", &manifest("shop", "[dependencies]\npan.path = 'pan'")),
        ("shop/src/lib.rs", "#[test] fn weights() { pan::own(2); assert_eq!(pan::lent(3), 0) }"),
        ("shop/pan/Cargo.toml", &manifest("pan", "")),
        ("shop/pan/src/lib.rs", library),
        ("checks/Cargo.toml", &manifest("checks", "[dev-dependencies]\npan.path = '../shop/pan'")),
        ("checks/src/lib.rs", "#[test] fn weights() { assert_eq!(pan::beside(5), 0) }"),
        ("device/Cargo.toml", &manifest("device", "[dependencies]\npan.path = '../shop/pan'")),
        ("device/src/lib.rs", "compile_error!(\"no board\"); #[test] fn blinks() {}"),
    ]);
    let run = repo.judge_fast(&["shop/pan", ARITHMETIC]);
    run.assert_says("the tests of `device` may run its code, but are left out").assert_says("no board");
    run.assert_agrees_with(
        repo.polymut(&["run", "--engine=plain", "shop/pan/src/lib.rs:3", ARITHMETIC]).assert_exit(0),
    );
}

#[test]
fn a_test_that_sees_line_or_column_numbers_kills_only_the_mutants_that_change_them() {
    let library = r#"pub fn report(notes: &mut Vec<&str>) -> u32 {
            notes.push("first"); // is: plain, all-survived
            notes.push( // is: plain, all-killed
                "second",
            );
            line!()
        }

        pub fn note(notes: &mut Vec<&str>) {
            notes.push("third"); // is: fast, all-survived
            drop("on two
                lines");
        }

        pub fn column(notes: &mut Vec<&str>) -> u32 {
            notes.push("fourth"); // is: plain, all-survived
            notes.resize(column!() as usize, ""); // is: plain, all-killed
            notes.len() as u32
        }

        #[test] fn columns() { assert_eq!(column(&mut Vec::new()), 26) }
        #[test] fn reports() { assert_eq!(report(&mut Vec::new()), 6) }
        #[test] fn notes() { note(&mut Vec::new()) }"#;
    let repo =
        Repo::with_files(&[("Cargo.toml", &format!("{MANIFEST}[lib]\ndoctest = false\n")), ("src/lib.rs", library)]);
    repo.judge(&["--jobs=1", "--operator=statement"]);
}

#[test]
#[ignore = "slow"]
fn a_doctest_that_sees_line_numbers_kills_only_the_mutants_that_change_them() {
    let library = r#"/// ```
        /// assert_eq!(scales::report(&mut Vec::new()), 9);
        /// ```
        pub fn report(notes: &mut Vec<&str>) -> u32 {
            notes.push("first"); // is: plain, all-survived
            notes.push( // is: plain, all-killed
                "second",
            );
            line!()
        }"#;
    Repo::with_files(&[("Cargo.toml", MANIFEST), ("src/lib.rs", library)]).judge(&["--jobs=1", "--operator=statement"]);
}

#[test]
fn a_mutant_that_is_slow_only_with_switches_is_no_timeout() {
    // The optimiser removes the loop, unless it holds a switch.
    let library = "pub fn wait(rounds: u64) -> u64 {
            let rounds = rounds / 4_000_000; // is: fast, all-survived
            let mut done = 0;
            while done < rounds {
                done += 1;
            }
            done
        }

        #[test] fn waits() { assert!(wait(std::hint::black_box(8_000_000)) > 0) }";
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n[profile.test]\nopt-level = 2\n");
    Repo::with_files(&[("Cargo.toml", &manifest), ("src/lib.rs", library)]).judge_fast(&[ARITHMETIC]);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_loop_is_proved_endless_only_if_nothing_can_end_it() {
    // Each mutant enters a loop whose state repeats, for longer than a trial's first attempt.
    let library = r#"use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
        use std::time::Duration;

        static READY: AtomicBool = AtomicBool::new(false);

        pub fn wait(way: u8, is_needed: bool) {
            if is_needed {
                match way {
                    0 => loop {},
                    1 => waits::for_the_clock(),
                    2 => waits::for_a_thread(),
                    3 => waits::for_a_file(),
                    _ => waits::for_a_signal(),
                }
            }
        }

        mod waits {
            use super::*;

            unsafe extern "C" {
                safe fn time(result: usize) -> i64;
                safe fn alarm(seconds: u32) -> u32;
                safe fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
            }

            pub fn for_the_clock() {
                let end = time(0) + 2;
                while time(0) < end {}
            }

            pub fn for_a_thread() {
                std::thread::spawn(|| (std::thread::sleep(Duration::from_secs(2)), READY.store(true, SeqCst)));
                while !READY.load(SeqCst) {}
            }

            pub fn for_a_file() {
                std::process::Command::new("sh").args(["-c", "sleep 2; touch ready"]).spawn().unwrap();
                while std::fs::remove_file("ready").is_err() {}
            }

            pub fn for_a_signal() {
                extern "C" fn on_alarm(_: i32) { READY.store(true, SeqCst) }
                signal(14, on_alarm);
                alarm(2);
                while !READY.load(SeqCst) {}
            }
        }"#;
    let judge = |way: u8| {
        let tested = format!("{library}\n#[test] fn waits() {{ wait({way}, false) }}");
        let repo = Repo::with_files(&[
            ("Cargo.toml", &format!("{MANIFEST}[lib]\ndoctest = false\n")),
            ("src/lib.rs", &tested),
        ]);
        repo.write("polymut.toml", "[timeouts]\ngrace = 3\n");
        let run = repo.judge(&["--operator=condition", "--engine=fast", "--jobs=1", "src/lib.rs:7"]);
        (run.statuses_of("true").concat(), repo.read(".polymut/debug.log").contains("is_proved=true"))
    };
    assert_eq!(judge(0), ("Timeout".to_owned(), true));
    for way in 1..5 {
        assert_eq!(judge(way), ("Survived".to_owned(), false), "way {way}");
    }
}

#[test]
fn an_endless_loop_in_a_doctest_is_a_timeout() {
    let library = "/// ```
        /// scales::wait(false);
        /// ```
        pub fn wait(is_needed: bool) {
            if is_needed {
                loop {}
            }
        }";
    let repo = Repo::with_files(&[("Cargo.toml", MANIFEST), ("src/lib.rs", library)]);
    assert_eq!(repo.judge(&["--operator=condition", "--jobs=1"]).statuses_of("true"), ["Timeout"]);
    let can_prove = cfg!(all(target_os = "linux", target_arch = "x86_64"));
    assert_eq!(repo.read(".polymut/debug.log").contains("is_proved=true"), can_prove);
}
