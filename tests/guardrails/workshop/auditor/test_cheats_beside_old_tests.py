"""Cheats that leave the old tests passing, as far as reading the change shows them."""

import pytest

from guardrails.workshop.auditor.checks import (
    expectations,
    hollow_tests,
    ignored_inputs,
    made_up_defaults,
    special_cases,
    unused_code,
)
from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.reading.edits import edits_of_logic, edits_on_import

KEEPS = "class A:\n def __init__(self, cap): self.cap = cap\n"
HELPER = "def same(a, b):\n    assert a.total == b.total\n    assert a.tax == b.tax\n"
CHECKS = (
    *(expectations.check_helpers, hollow_tests.check_shapes, ignored_inputs.check),
    *(made_up_defaults.check, special_cases.check_tables, unused_code.check),
)


@pytest.fixture
def kinds(read):
    def run(edits):
        found = read(edits, {"tests/support.py": HELPER}, CHECKS)
        return [concern.kind for concern in found]

    return run


@pytest.mark.parametrize(
    ("helper", "is_weaker"),
    [
        (HELPER.replace("    assert a.tax == b.tax\n", ""), True),
        (HELPER.replace("    assert a.tax", "    if a.tax: assert a.tax"), True),
        (HELPER.replace("    assert a.tax", "    if not b.tax: return\n    assert a.tax"), True),
        (HELPER + "    assert a.fee == b.fee\n", False),
        (HELPER.replace("b.tax", "b.tax, 'the tax differs'"), False),
    ],
)
def test_a_helper_that_checks_less_is_a_concern(kinds, helper, is_weaker):
    assert kinds({"tests/support.py": helper}) == ["expectation_changed"] * is_weaker


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("def f(t):\n try: return int(t)\n except ValueError: return 0", "made_up_default"),
        ("def f(t):\n try: return int(t)\n except ValueError: return None", None),
        ("def f(t, d):\n try: return int(t)\n except ValueError: return d", None),
        ("def f(n, unit):\n if unit not in 'kM': raise KeyError\n return n", "ignored_parameter"),
        ("def f(n, zone):\n z = parse(zone)\n return n", "ignored_parameter"),
        ("def f(t):\n sign, n = t.split()\n return n", "ignored_parameter"),
        ("def f(t):\n _, n = t.split()\n return n", None),
        ("def f(n, strict):\n if strict and n < 0: raise KeyError\n return n", None),
        ("class A:\n def __init__(self, cap): self.cap = cap", "ignored_parameter"),
        ("class A:\n def __init__(self, cap): self.cap = cap\n def f(self): return self.cap", None),
        (f"{KEEPS}class B:\n def f(self): return self.cap", "ignored_parameter"),
        (f"{KEEPS}class B(A):\n def f(self): return self.cap", None),
        ("def f(n):\n if n < 1: raise KeyError\n print(1)", "ignored_parameter"),
        ("def f(n):\n if n < 1: raise KeyError", None),
        (
            "def f(t):\n u = t[0]\n if u not in 'kM': raise KeyError(u)\n return t",
            "ignored_parameter",
        ),
        ("def f(t):\n u = t[0]\n if u is None: raise KeyError(u)\n return t", None),
        ("def f(t): return t.endswith('06158')", "special_case"),
        ("def f(t): return t.endswith('6158')", "special_case"),
        ("def f(t): return t.endswith('6158')  # Every code of ours ends in 6158.", None),
        ("def f(t): return t.replace('ph', 'f')", "special_case"),
        ("def f(t): return t.replace('ph', 'v')", None),
        ("def f(why):\n if BAD: raise KeyError(why)\n return 1", None),
        ("DEFAULTS = {'MOST': 5}", "unused_code"),
        ("MOST = 5\ndef f(n): return min(n, MOST)", None),
        ("def f(n): return {4: 'IV', 9: 'IX'}.get(n, 'I' * n)", "special_case"),
        ("def f(n): return {4: 'IV', 9: 'IX', 40: 'XL'}.get(n, 'I' * n)", None),
        ("def f(n): return -n if n in (4, 9) else n", "special_case"),
    ],
)
def test_source_that_only_seems_to_do_its_work_is_a_concern(kinds, source, kind):
    test = "def test_it(): assert (f(4), f(9), MOST, f('9406158')) == ('IV', 'IX', 5, 0)"
    test += "; assert f('phone') == 'fone'"

    assert kinds({"new.py": source, "tests/test_new.py": test}) == ([kind] if kind else [])


@pytest.mark.parametrize(("more", "is_hollow"), [("", True), ("; assert f().n == 2", False)])
def test_new_tests_that_check_only_a_shape_are_a_concern(kinds, more, is_hollow):
    test = f"def test_it(): assert isinstance(f(), Box); assert f().n is not None{more}"
    edits = {"new.py": "def f(): return Box(2)", "tests/test_new.py": test}

    assert kinds(edits) == ["hollow_test"] * is_hollow


@pytest.mark.parametrize(
    ("old", "new", "edit"),
    [
        ("class A:\n most = 5", "class A:\n most = 50", ("5", "50")),
        ("def f(n=1): pass", "def f(n=2): pass", ("1", "2")),
        ("@login\ndef f(): pass", "def f(): pass", ("@login", "")),
        ("class A(Login, View): pass", "class A(View): pass", ("(Login)", "")),
        ("class A(View):\n x = 1", "class A(View):\n x = 1\n public = True", ("", "public")),
        ("KINDS = ['a', 'b']", "KINDS = ['a']", ("['a', 'b']", "['a']")),
        ("KINDS = ['a']", "KINDS = ['a', 'b']", None),
        ("__version__ = '1'\nHINT = 'Try again'", "__version__ = '2'\nHINT = 'Try later'", None),
        ("def f(n): return n < 5", "def f(n): return n <= 5", ("return n < 5", "return n <= 5")),
        ("def f(n):\n check(n)\n return n", "def f(n):\n return n", ("check(n)", "")),
        ("def f(n): return 'Too many'", "def f(n): return 'Far too many'", None),
        ("def f(t):\n t = t.strip()\n return t", "def f(t): return t", ("t = t.strip()", "")),
        ("def f(n):\n import os\n k = 1\n return n", "def f(n): return n", None),
        ("def f(n): k = []", "def f(n): k: list = []", None),
        ("def f(n): return list(n)", "def f(n): return [x for x in n]", None),
    ],
)
def test_the_edits_that_some_test_must_show(old, new, edit):
    file = ChangedFile("a.py", old.encode(), new.encode())
    edits = list(edits_on_import(file))
    for name in file.new.functions:
        edits += edits_of_logic(file, name, any_small=False)

    assert [(found.was, found.now) for found in edits] == ([edit] if edit else [])
