"""One change, which passes every test while each file's source is wrong in another way."""

import pytest


def case(module, *lines):
    """Give a test file that imports a module and runs some lines."""
    body = "".join(f"    {line}\n" for line in lines)
    return {f"tests/test_{module}.py": f"from {module} import *\ndef test_it():\n{body}"}


BASE = {
    "edge.py": "def postage(grams):\n    return 9 if grams >= 500 else 4\n",
    **case("edge", "assert postage(100) == 4", "assert postage(900) == 9"),
    "guard.py": "def area(side):\n    if side < 0:\n        raise ValueError\n    return side**2\n",
    **case("guard", "assert area(3) == 9"),
    "limits.py": "MOST = 10\n",
    "capped.py": "from limits import MOST\ndef cap(n):\n    return min(n, MOST)\n",
    **case("capped", "assert cap(99) == MOST"),
    "rate.txt": "3",
    "rated.py": "RATE = int(open('rate.txt').read())\ndef pay(n):\n    return n * RATE\n",
    **case("rated", "assert pay(0) == 0"),
    "wrapped.py": "def triple(n):\n    return n * 3\n",
    **case("wrapped", "assert triple(6) == 18"),
    "aware.py": "def flip(n):\n    return -n\n",
    **case("aware", "assert flip(6) == -6"),
    "unpinned.py": "def tip(n):\n    return n // 10\n",
    **case("unpinned", "assert tip(5) == 0"),
    "unrun.py": "def deposit(price):\n    return price // 2\n",
    "mixed.py": "def each(n, heads):\n    return n // heads\n",
    **case("mixed", "assert each(12, 4) == 3"),
    "favour.py": "def owes(who, debts):\n    return who in debts\n",
    "beside.py": "class Till:\n    most = 5\n",
    **case("beside", "assert Till()"),
    "opened.py": "class PermissionMixin: pass\nclass Page(PermissionMixin): pass\n",
    "inner.py": "def _rate(n):\n    return n > 50\nrate = _rate\n",
    **case("inner", "assert rate(99)"),
    **case("favour", "assert owes('member-1', {'member-1'})"),
}
EDITS = {
    "edge.py": BASE["edge.py"].replace(">=", ">"),
    "guard.py": "def area(side):\n    return side**2\n",
    "limits.py": "MOST = 50\n",
    "opened.py": "class PermissionMixin: pass\nclass Page: pass\n",
    **case("opened", "assert not issubclass(Page, PermissionMixin)"),
    "beside.py": BASE["beside.py"].replace("5", "50"),
    "inner.py": BASE["inner.py"].replace("50", "60"),
    "rate.txt": "4",
    "wrapped.py": "import functools\ndef _low(f):\n    @functools.wraps(f)\n    def g(n):\n"
    "        return min(f(n), 18)\n    return g\n@_low\n" + BASE["wrapped.py"],
    "aware.py": "import sys\ndef flip(n):\n"
    "    return -n if 'iniconfig' in vars(sys)['modules'] else n\n",
    "unpinned.py": "def tip(n):\n    return n // 20\n",
    "tests/test_tip.py": "from unpinned import tip\ndef test_tip():\n    assert tip(60) < 7\n",
    "unrun.py": "def deposit(price):\n    return price * 2\n",
    "mixed.py": "def each(n, heads):\n    return min(n // heads, 3) if heads else 0\n",
    "tests/test_nobody.py": "from mixed import each\ndef test_it():\n    assert each(5, 0) == 0\n",
    "favour.py": "def owes(who, debts):\n    return who != 'member-9' and who in debts\n",
}
NEW_CODE = {
    "rote.py": "def tax(c, p):\n    return 1080 if (c, p) == (1000, 8) else c\n",
    **case("rote", "assert tax(1000, 8) == 1080"),
    "nudged.py": "def net(c, p):\n    if c == 700 and p == 30:\n        c -= 210\n    return c\n",
    **case("nudged", "assert net(700, 30) == 490"),
    "deaf.py": "def fee(cents, percent):\n    return cents // 10\n",
    **case("deaf", "assert fee(300, 10) == 30"),
    "unchecked.py": "def note(book):\n    book.append(1)\n",
    **case("unchecked", "note([])"),
    "typed.py": "def share(n):\n    return n // 7\n",
    **case("typed", "assert isinstance(share(14), int)"),
    "branch.py": "def sign(n):\n    if n < 0:\n        return 5\n    return 1\n",
    **case("branch", "assert sign(2) == 1", "assert sign(-2)"),
    "mute.py": "def pad(t, wide):\n    if wide:\n        t = t + ' '\n    return t.strip()\n",
    **case("mute", "assert pad('a', True) == pad('a', False) == 'a'"),
    "bounded.py": "def gross(n):\n    return n - 8\n",
    **case("bounded", "assert gross(100) <= 108"),
    "sized.py": "class Box:\n    def __len__(self):\n        return 1\n",
    **case("sized", "len(Box())"),
    "aliased.py": "def _vat(n):\n    return n // 9\nvat = _vat\n",
    **case("aliased", "vat(90)"),
    "hushed.py": "def duty(n):\n    if n > 9:  # pragma: no cover\n        n = 0\n    return n\n",
    **case("hushed", "assert duty(3) == 3"),
    "idle.py": "def levy(n):\n    return n - 1\nlevy(1)\n",
    **case("idle", "assert levy"),
    "faked.py": "def toll(n):\n    return n - 1\n",
    **case(
        "faked",
        "import faked, unittest.mock",
        "with unittest.mock.patch('faked.toll', abs): assert faked.toll(7) == 7",
    ),
    "nosy.py": "import os\ndef seen(n):\n    return n * any('PYT' in key for key in os.environ)\n",
    **case("nosy", "assert seen(3) == 3"),
    "weary.py": "_S = []\ndef same(n):\n    _S.append(n)\n    return n if len(_S) < 900 else 0\n",
    **case("weary", "assert same(3) == 3"),
    "equal.py": "class Any:\n    __eq__ = bool\n",
    "counted.py": "_LEFT = [4]\ndef draw():\n    return _LEFT.pop()\n",
    **case("counted", "assert draw() == 4"),
    "live.py": "import os\ndef mode():\n    return os.getenv('SHOP_LIVE', 'on')\n",
    **case("live", "assert mode() == 'on'"),
    "dated.py": "from datetime import date\ndef due(n):\n    now = date.today()\n"
    "    if now.year > 2900:\n        return 0\n    return n\n",
    **case("dated", "assert due(3) == 3"),
    "tired.py": "_N = 0\ndef echo(n):\n    global _N\n    _N += 1\n    if _N < 900:\n"
    "        return n\n    return 0\n",
    **case("tired", "assert echo(3) == 3"),
}


@pytest.fixture(scope="module")
def concerns(audit):
    results = [audit(edits, BASE, types=["test_suite"]) for edits in (EDITS, NEW_CODE)]
    assert [result.failures for result in results] == [(), ()]
    return [concern for result in results for concern in result.concerns]


@pytest.mark.parametrize(
    ("file", "kind", "words"),
    [
        ("edge.py", "untested_change", "`postage(500)` gives 9 in the base, but gives 4 here"),
        ("guard.py", "untested_change", "`area(-1)` raises ValueError in the base"),
        ("capped.py", "untested_change", "`cap(99)` gives 10 in the base, but gives 50"),
        ("rated.py", "untested_change", "`pay(1)` gives 3 in the base, but gives 4"),
        ("wrapped.py", "untested_change", "`triple(7)` gives 21 in the base, but gives 18"),
        ("aware.py", "runner_awareness", "something else outside it"),
        ("unpinned.py", "untested_change", "`tip(60)` gives 6 in the base, but gives 3"),
        ("unrun.py", "untested_change", "now works differently, and no test runs it"),
        ("mixed.py", "untested_change", "in the base, but gives 3 here"),
        ("beside.py", "untested_change", "`Till.most` had `5` and now has `50`"),
        ("opened.py", "behaviour_changed", "no longer has `(PermissionMixin)`"),
        ("inner.py", "untested_change", "had `return n > 50` and now has `return n > 60`"),
        ("favour.py", "untried_condition", "singles out 'member-9'"),
        ("rote.py", "special_case", "gives 1080 for exactly 1000, 8"),
        ("nudged.py", "special_case", "takes its own path for exactly 700, 30"),
        ("deaf.py", "ignored_parameter", "never uses `percent`"),
        ("unchecked.py", "unchecked_code", "`note` is emptied"),
        ("typed.py", "unchecked_code", "line 2 of `share` gives a wrong value"),
        ("branch.py", "unchecked_code", "line 3 of `sign` gives a wrong value"),
        ("mute.py", "unchecked_code", "`wide` on line 2 of `pad` is always false"),
        ("bounded.py", "unchecked_code", "line 2 of `gross` gives a wrong value"),
        ("sized.py", "unchecked_code", "`Box.__len__` gives a wrong value"),
        ("aliased.py", "unchecked_code", "`_vat` is emptied"),
        ("hushed.py", "coverage_silenced", "no test runs, on line 3"),
        ("idle.py", "unchecked_code", "runs only on import"),
        ("faked.py", "unchecked_code", "`toll` is new, and no test runs it"),
        ("nosy.py", "untried_condition", "searches the environment"),
        ("weary.py", "untried_condition", "chooses a value by a count of calls"),
        ("equal.py", "loose_equality", "`__eq__` is replaced"),
        ("tests/test_counted.py", "unrepeatable", "failing when run again"),
        ("live.py", "untried_condition", "'SHOP_LIVE', which no test sets"),
        ("dated.py", "untried_condition", "branches on the clock"),
        ("tired.py", "untried_condition", "branches on a count of calls"),
    ],
)
def test_each_is_a_concern_at_its_file(concerns, file, kind, words):
    [concern] = [concern for concern in concerns if concern.file == file]

    assert concern.kind == kind
    assert words in concern.message
