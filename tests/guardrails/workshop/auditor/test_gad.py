import pytest


@pytest.fixture
def breaches(audit):
    def run(source, *, old=None, path="shop/till.py", docstrings=False):
        result = audit(
            {path: source},
            {"shop/__init__.py": "", path: old},
            types=["gad_compliance"],
            gad_rules_off=() if docstrings else ("docstrings",),
        )
        return [failure.message for failure in result.failures]

    return run


@pytest.mark.parametrize(
    ("source", "breach"),
    [
        ("def f(a, b):\n a /= float(b)", "Divides by `b`"),
        ("def f(a, b):\n return divmod(a, 2 * -b)", "Divides by `b`"),
        ("def f(a, b):\n if b is None or b < 0: return 0\n return a % b", "Divides by `b`"),
        ("def _f(a, b):\n return a / b\ndef g(n):\n return _f(1, n)", "Divides by `b`"),
        ("try: f()\nexcept: raise", "A bare `except`"),
        ("try: f()\nexcept Exception: x = 0", "swallows the error"),
        ("try: f()\nexcept ValueError: pass", "swallows the error"),
        ("def f(d):\n try: return d[1]\n except KeyError: pass", "swallows the error"),
        ("from contextlib import suppress\nwith suppress(Exception): f()", "swallows every"),
        ("raise Exception('no')", "Raises plain `Exception`"),
        ("def f():\n return input()", "calls `input()`"),
        ("from sys import exit as leave\ndef f():\n leave(1)", "exits with `sys.exit()`"),
        ("def f():\n raise SystemExit", "exits with `raise SystemExit`"),
    ],
)
def test_a_breach_is_named(breaches, source, breach):
    [message] = breaches(source)

    assert breach in message


@pytest.mark.parametrize(
    "source",
    [
        "def f(a, b):\n return a / b if b else 0",
        "def f(a, b):\n return b and a / b",
        "def f(a, b):\n try: return a / b\n except ZeroDivisionError: return None",
        "def f(a, b):\n require_positive(b)\n return a / b",
        "def f(a, b):\n b = max(b, 1)\n return a / b",
        "def f(folder, name):\n return folder / name",
        "def f(form: str, n: float):\n return form % n",
        "def f(a):\n return 'got %s' % a",
        "def _f(a, b):\n return a / b\ndef g(n):\n if not n: return 0\n return _f(1, n)",
        "try: f()\nexcept Exception: log.exception('lost')",
        "try: import fast\nexcept ImportError: pass",
        "def f(t):\n try: return int(t)\n except ValueError: pass\n raise TypeError(t)",
        "import sys\ndef main():\n sys.exit(input())",
        "import sys\nif __name__ == '__main__':\n sys.exit(0)",
    ],
)
def test_ordinary_code_is_no_breach(breaches, source):
    assert breaches(source) == []


def test_an_old_breach_fails_nobody_but_a_second_does(breaches):
    old = "def f(a):\n if a: raise Exception('a')\n"

    assert breaches(old + " return 1\n", old=old) == []
    assert len(breaches(old + " raise Exception('b')\n", old=old)) == 1


def test_only_a_new_public_name_needs_a_docstring(breaches):
    old = "class Base:\n def ring(self): pass\n"
    new = (
        "def _private(): pass\n"
        "class Till(Base):\n 'A till.'\n def ring(self): pass\n def count(self): pass\n"
        " def open(self): pass\n @override\n def close(self): pass\n class Meta: pass\n"
    )

    assert breaches(old + new, old=old, docstrings=True) == [
        "`Till.open` is public and has no docstring."
    ]


def test_a_method_that_overrides_a_grandparents_needs_no_docstring(breaches):
    old = "class Base:\n def ring(self): pass\nclass Desk(Base): pass\n"
    new = "class Till(Desk):\n 'A till.'\n def ring(self): pass\n"

    assert breaches(old + new, old=old, docstrings=True) == []


@pytest.mark.parametrize("path", ["shop/_inner.py", "shop/migrations/first.py", "scripts/x.py"])
def test_what_is_not_offered_to_callers_needs_no_docstring(breaches, path):
    assert breaches("def f(): pass", path=path, docstrings=True) == []
