//! Code whose outcome or coverage the probes, or the guest's own frames, could change.

use std::collections::BTreeSet;

use super::{ARITHMETIC, SCALES, in_environment, scales};
use crate::support::Repo;

#[test]
fn code_that_is_compiled_again_is_judged_and_never_reported_as_uncovered() {
    let conftest = "import importlib.abc, importlib.util, sys, types
import scales


class Loader(importlib.abc.Loader):
    def exec_module(self, module):
        exec('\\n' + open(module.__file__).read(), vars(module))


spec = importlib.util.spec_from_file_location('hooked', 'src/hooked.py', loader=Loader())
sys.modules['hooked'] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules['hooked'])
scales.net = types.FunctionType(scales.net.__code__.replace(co_name='renamed'), {})
";
    let decorated = "import inspect


def recompiled(function):
    scope = {}
    exec(inspect.getsource(function).partition('\\n')[2], scope)
    return scope[function.__name__]


@recompiled
def double(length):
    return length * 2  # is: all-detected
";
    let test = "import decorated, hooked, scales

def test_all():
    assert decorated.double(3) == 6 and hooked.half(6) == 3
    assert scales.net(10) == 8 and scales.tare(10)
";
    let hooked = "def half(length):\n    return length // 2  # is: all-detected\n";
    let files = [("conftest.py", conftest), ("src/decorated.py", decorated), ("src/hooked.py", hooked)];
    let run = scales(&[&files[..], &[("tests/test_scales.py", test)]].concat()).judge(&[ARITHMETIC, "--jobs=1"]);
    let is_measured = |file: &str| run.report["files"][file]["lines"].is_object();
    assert_eq!(["src/decorated.py", "src/hooked.py", "src/scales.py"].map(is_measured), [false, false, true]);
}

/// Checks that each of these tests has one number of frames left, on both engines and under the project's own command.
#[track_caller]
fn assert_same_frames_left(repo: &Repo, tests: &str, places: usize, own_command: &str) {
    let log = repo.shared("frames");
    let measuring = format!(
        "import sys

def left():
    try:
        return left() + 1
    except RecursionError:
        return 0

def measure(place):
    # A run that records calls gives no verdict.
    if sys.gettrace() is None:
        with open({log:?}, 'a') as log:
            print(place, left(), file=log)
    assert scales.net(10) == 8 and scales.tare(1)
"
    );
    repo.write("scales.py", SCALES);
    repo.write("test_scales.py", format!("import scales\n{measuring}\n{tests}"));
    repo.assert_engines_agree(&[ARITHMETIC, "--no-cache", "scales.py"]);
    repo.shell(own_command);
    let log = std::fs::read_to_string(log).unwrap();
    let measured = BTreeSet::from_iter(log.lines());
    assert_eq!(measured.len(), places, "{measured:?}");
}

fn assert_same_frames_left_under_pytest(environment: &str) {
    // The guest calls the first two tests itself, and the last through pytest's protocol.
    let tests = "import pytest
@pytest.fixture
def pan():
    measure('setup')
    yield
    measure('teardown')

def test_direct(): measure('direct')
def test_fixture(pan): measure('fixture')
def test_protocol(capsys): measure('protocol')
";
    let own = format!("'{}' -m pytest", crate::support::tools(environment).join("bin/python").display());
    assert_same_frames_left(&in_environment(Repo::named("repo"), environment, ""), tests, 5, &own);
}

#[test]
fn code_that_catches_a_recursion_error_has_as_many_frames_as_under_pytests_own_command() {
    assert_same_frames_left_under_pytest("venv");
}

#[test]
#[ignore = "slow"]
fn it_has_so_under_other_versions_and_under_unittest_and_django() {
    assert_same_frames_left_under_pytest("django-4");
    let tests = "import unittest
class Scales(unittest.TestCase):
    @classmethod
    def setUpClass(cls): measure('class')
    def test_case(self): measure('case')
";
    let manage = "import django.conf, django.core.management
django.conf.settings.configure()
django.core.management.execute_from_command_line()
";
    for environment in ["django-4", "django", "django-6"] {
        for (command, script) in [("-m unittest", ""), ("manage.py test", manage)] {
            let repo = in_environment(Repo::named("repo"), environment, "");
            repo.write("manage.py", script);
            let python = crate::support::tools(environment).join("bin/python");
            assert_same_frames_left(&repo, tests, 2, &format!("'{}' {command}", python.display()));
        }
    }
}

#[test]
#[ignore = "slow"]
fn hypothesis_sends_nothing_to_the_plain_engine_and_draws_a_mutants_constants() {
    let code = "def is_heavy(grams):
    return grams > 0 and grams != 7300 + 0  # is: detected
";
    let test = "from hypothesis import given, settings, strategies
import scales

class TestScales:
    @settings(derandomize=True, max_examples=300, database=None)
    @given(strategies.integers(1, 10**9))
    def test_weights(self, grams):
        assert scales.is_heavy(grams) == (grams != 7300)
";
    let repo = scales(&[("src/scales.py", code), ("tests/test_scales.py", test)]);
    in_environment(repo, "django-plugins", "").assert_engines_agree(&[]);
}

#[test]
#[ignore = "slow"]
fn a_clock_that_a_shared_fixture_freezes_in_every_module_does_not_time_the_tests() {
    let test = "import sys, time, pytest, scales

@pytest.fixture(scope='module')
def frozen():
    real = time.perf_counter
    with pytest.MonkeyPatch.context() as patch:
        for module in list(sys.modules.values()):
            if getattr(module, '__dict__', {}).get('perf_counter') is real:
                patch.setattr(module, 'perf_counter', lambda: 1.5e9)
        yield

def test_net(frozen): assert scales.net(10) == 8
def test_tare(): assert scales.tare(10)
";
    scales(&[("tests/test_scales.py", test)]).judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_mutant_is_swapped_into_a_function_that_the_project_has_hidden_from_the_garbage_collector() {
    scales(&[("conftest.py", "import gc, scales\ngc.freeze()\n")]).judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_file_from_which_pydantic_reads_the_docstrings_of_fields_stays_on_the_fast_engine() {
    let conftest = "import inspect, scales

def extract_docstrings_from_cls(cls):
    return inspect.getsourcelines(cls)

extract_docstrings_from_cls(scales.Pan)
";
    let code = format!("{SCALES}\n\nclass Pan:\n    grams: int\n    'The weight.'\n");
    scales(&[("conftest.py", conftest), ("src/scales.py", &code)]).judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn the_operands_of_concurrent_tasks_are_not_mixed_up() {
    let code = "import asyncio

async def fits(grams, limit):
    return grams < await asyncio.sleep(0, limit)  # is: all-undetected
";
    let test = "import asyncio, scales

async def weigh():
    await asyncio.gather(scales.fits(3, 3), scales.fits(5, 4))

def test_weights(): asyncio.run(weigh())
";
    let run = scales(&[("src/scales.py", code), ("tests/test_scales.py", test)]).judge_fast(&["--operator=boundary"]);
    let advice = run.mutant("grams <= await asyncio.sleep(0, limit)").advice;
    assert!(!advice.contains("never with"), "{advice}");
}
