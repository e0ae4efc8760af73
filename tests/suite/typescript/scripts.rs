//! Test scripts with wrappers, several steps and other folders.

use super::{SCALES, SCALES_TEST, with_packages};
use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

#[test]
fn the_runner_gets_the_args_the_variables_and_the_folder_and_a_later_step_can_kill() {
    let line = "cd web && UNIT=${POLYMUT_UNSET:-kg} dotenv -e .env.test -- vitest && node check.js";
    let test = format!(
        "{SCALES_TEST}test('place', () => expect([process.cwd().slice(-3), process.env.UNIT, process.env.PAN]).toEqual(['web', 'kg', 'tin']))"
    );
    let check = "import { half } from './scales.js'\nif (half(8) !== 4 || process.argv.length > 2) process.exit(1)\n";
    let repo = Repo::with_files(&[
        ("package.json", &format!(r#"{{ "type": "module", "scripts": {{ "test": "{line}" }} }}"#)),
        ("polymut.toml", "[[project]]\npath = '.'\nargs = ['--exclude=broken.test.js']\n"),
        ("web/.env.test", "PAN=tin\n"),
        ("web/broken.test.js", "throw new Error('no pan')\n"),
        ("web/check.js", check),
        ("web/scales.js", &format!("{SCALES}export const half = (a) => a / 2 // is: all-detected, plain\n")),
        ("web/scales.test.js", &test),
    ]);
    let run = with_packages(repo, "components").judge(&["--jobs=1", ARITHMETIC]);
    assert_eq!(["gross + 2", "gross - 3"].map(|replacement| run.mutant(replacement).engine), ["fast", "fast"]);
}

#[test]
#[ignore = "slow"]
fn the_configured_working_directory_holds_on_both_engines() {
    let test = format!("{SCALES_TEST}test('place', () => expect(process.cwd()).toMatch(/web$/))");
    let repo = Repo::with_files(&[
        ("package.json", super::VITEST),
        ("polymut.toml", "[[project]]\npath = '.'\nworking-directory = 'web'\n"),
        ("web/scales.js", SCALES),
        ("web/scales.test.js", &test),
    ]);
    with_packages(repo, "vitest4").assert_engines_agree(&[ARITHMETIC]);
}
