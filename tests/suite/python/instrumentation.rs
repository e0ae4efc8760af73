//! Code whose outcome or coverage the probes, or the guest's own frames, could change.

use super::{ARITHMETIC, scales};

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

#[test]
fn a_mutant_near_the_recursion_limit_gets_the_verdict_of_pytests_own_command() {
    let code = "def stack(plates):
    return [stack(plates[1:])] if plates else []


def tall():
    return stack(range(900 - 65))


def taller():
    return stack(range(900 - 54))
";
    // `capsys` makes the second test go through all of pytest's frames, and the first goes through fewer.
    let test = "import scales

def test_tall(): assert scales.tall()
def test_taller(capsys): assert scales.taller()
";
    scales(&[("src/scales.py", code), ("tests/test_scales.py", test)]).judge(&[ARITHMETIC, "--verify=2", "--jobs=1"]);
}
