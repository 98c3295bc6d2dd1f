"""The tests that a spec names by giving targets an `effort`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from nextbatch.errors import did_you_mean
from nextbatch.spec.sections import Inconsistent, Target

if TYPE_CHECKING:
    from nextbatch.spec.schema import Spec


@dataclass(frozen=True)
class Test:
    __test__ = False  # For pytest.

    name: str  # Of the target that has the effort.
    effort: float
    targets: tuple[str, ...]  # All that it measures.
    wanted: tuple[str, ...]  # Those of them that a goal or a limit needs.


@dataclass(frozen=True)
class Tests:
    __test__ = False

    by_name: dict[str, Test]  # In the spec's order.
    costly: Test  # The costliest that is needed. A recipe counts only once it has had this.

    @property
    def cheap(self) -> list[Test]:
        """Those that may foretell the costly one."""
        return [test for test in self.by_name.values() if test.effort < self.costly.effort]

    @property
    def needed(self) -> list[Test]:
        return [test for test in self.by_name.values() if test.wanted or test is self.costly]


def tests_of(spec: "Spec") -> Tests | None:
    """None where no target has an effort."""
    for name, target in spec.targets.items():
        _check(spec, name, target)
    efforts = {name: target.effort for name, target in spec.measured.items() if target.effort}
    if not efforts:
        if spec.budget is not None and not isinstance(spec.budget, int):
            raise Inconsistent("give a whole number of experiments.", "budget")
        return None
    if "measure" in (*spec.variables, *spec.targets):
        raise Inconsistent("with efforts, batches have a column 'measure'. Rename yours.", "targets")
    judged = [name for name, t in spec.targets.items() if {t.goal, t.at_least, t.at_most} != {None}]
    wanted = {source for name in judged for source in spec.from_results.get(name, [name])}
    costliest, tests = max(efforts, key=efforts.__getitem__), {}
    for test, effort in efforts.items():
        names = [n for n, t in spec.measured.items() if (n if t.effort else t.test or costliest) == test]
        tests[test] = Test(test, effort, tuple(names), tuple(name for name in names if name in wanted))
    needed = [test for test in tests.values() if test.wanted] or tests.values()
    return Tests(tests, max(needed, key=lambda test: test.effort))


def _check(spec: "Spec", name: str, target: Target) -> None:
    tests = [name for name, target in spec.targets.items() if target.effort]
    if (target.effort or target.test) and name not in spec.measured:
        cause = "nobody measures it, so it takes no `effort` or `test`."
    elif target.effort and target.test:
        cause = "give `effort` for a test of its own, or `test` if it comes with another, but not both."
    elif target.test is not None and target.test not in tests:
        cause = f"'{target.test}' is not a target that has an `effort`.{did_you_mean(target.test, tests)}"
    else:
        return
    raise Inconsistent(cause, "targets", name, "effort" if target.test is None else "test")
