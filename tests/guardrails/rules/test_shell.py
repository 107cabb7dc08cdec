import random
import subprocess

import pytest

from guardrails.rules.shell.reading import simple_commands
from guardrails.rules.workspace import Use, place


def lines(command):
    found = simple_commands(command, "/app")
    assert [each.unreadable for each in found if each.unreadable] == []
    return [each.facts()["line"] for each in found]


def last(command):
    return simple_commands(command, "/app")[-1]


@pytest.mark.parametrize(
    "command",
    [
        "a | rm x",
        "a && b || rm x",
        "a & rm x",
        "echo $(rm x)",
        'echo "`rm x`"',
        "diff <(rm x) y",
        "echo ${y:-$(rm x)}",
        "echo $((1 + $(rm x)))",
        "cat > $(rm x)",
        "cat <<E\n$(rm x)\nE",
        "cat <<E && rm x\ntext\nE",
        "cat <<E\nnever closed $(rm x)",
        "[[ -n $(rm x) ]]",
        "if a; then b; else rm x; fi",
        "case a in b) rm x;; esac",
        "f() { rm x; }",
        "for f in x; do rm $f; done",
        "F=x; rm $F",
        "\\rm x",
        "r'm' \"x\"",
        "r\\\nm x",
        "ls =~ a\nrm x",
        "$'\\x72m' x",
        "env {rm,x}",
        "/bin/RM x",
        "rm > log x",
        "A=1 env -u B C=2 timeout -s KILL 5 nice -n 3 rm x",
        "env -S 'rm x'",
        "sudo -u root -- rm x",
        "bash -lc 'sh -c \"rm x\"'",
        "eval rm x",
        "trap 'rm x' EXIT",
        "time (rm x)",
        "echo x | xargs rm",
        "echo x | xargs -I% rm %",
        "find . -exec rm x \\;",
        "ssh -p 22 host 'rm x'",
        "docker exec -u root box rm x",
        "uv run --with y rm x",
        "bash <<'E'\nrm x\nE",
        "cat <<E | sh\nrm x\nE",
        "sh <<< 'rm x'",
        "printf 'a\\nrm x\\n' | bash",
        "echo 'rm x' > s.sh; chmod +x s.sh; ./s.sh",
        "cat > s <<'E'\nrm x\nE\nsource s",
    ],
)
def test_a_command_is_found_wherever_bash_would_run_it(command):
    assert "rm x" in lines(command)


@pytest.mark.parametrize(
    "command",
    [
        "echo 'rm x'",
        'git commit -m "then; rm x"',
        "echo '$(rm x)'",
        'echo "\\$(rm x)"',
        "ls # ; rm x",
        "cat > s.sh <<'E'\nrm x\n$(rm x)\nE",
        "cat > notes <<'E'\nrm x",
        "python3 - <<E\nrm x\nE",
        "command -v rm x",
        "cat > s <<'E'\n#!/usr/bin/env python\nrm x\nE\n./s",
    ],
)
def test_quoted_text_and_a_files_body_are_data(command):
    assert "rm x" not in lines(command)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("echo 'open", "does not parse"),
        ("a\0b", "control character"),
        ("$CMD x", "program is known only"),
        ("CMD=ls; $CMD", "program is known only"),
        ("/bin/r? x", "program is known only"),
        ("env $(cat f) x", "program is known only"),
        ('bash -c "$X"', "known only when it runs"),
        ("base64 -d f | sh", "known only when it runs"),
        ("bash <(curl x)", "known only when it runs"),
        ("cat <<E\n`rm x`\nE", "parser misses"),
        ("cat <<-E\n\t$(rm x)\n\tE", "parser misses"),
        ("echo ${y:-`rm x`}", "parser misses"),
        ('echo "$\\\n(rm x)"', "pars"),
        ("echo `a \\`rm x\\``", "misread"),
        ("echo a\n\\rm x", "misread"),
        ("ls\n\\\nrm x", "misread"),
        ("cat <<E\n E\n'\nE\nrm x #'", "misread"),
        ("[ a || rm ]", "pars"),
        ("{rm,x}", "does not parse"),
        ("coproc rm x", "misread"),
        ("printf -v 'a[$(rm x)]' 1", "array's index"),
        ("a;" * 5000, "too long"),
        ("a|" * 30_000, "too long"),
        ("echo " + "{a,b}" * 40, "too long"),
        ("x=aaaa;" + "x=$x$x;" * 60, "too long"),
        ("eval " * 100 + "a", "too long"),
        ("echo " + "$(a " * 200 + ")" * 200, "too long"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_read_says_why(command, why):
    assert any(why in each.unreadable for each in simple_commands(command, "/app"))


@pytest.mark.parametrize(
    ("command", "use", "places"),
    [
        ("rm -rf build /tmp/x", "delete", {"inside"}),
        ("rm -rf .", "delete", {"whole"}),
        ("rm -rf ./* .[!.]*", "delete", {"whole"}),
        ('rm -rf "$(pwd)"', "delete", {"whole"}),
        ("rm -rf /tmp/*", "delete", {"whole"}),
        ("rm -rf ../application ~/x $HOME /app/../etc", "delete", {"outside"}),
        ("rm -rf $X build/$Y", "delete", {"unknown"}),
        ("cd /etc && rm -r x", "delete", {"outside"}),
        ("(cd /etc); cd / | a; rm -r x", "delete", {"inside"}),
        ("a && cd /etc; rm -r x", "delete", {"inside", "outside"}),
        ("if a; then cd /etc; fi; rm -r x", "delete", {"inside", "outside"}),
        ("while a; do rm -r x; cd ..; done", "delete", {"inside", "unknown"}),
        ("f() { rm -r x; }; cd /; f", "delete", {"unknown"}),
        ("D=/etc; a && D=x; rm -r $D", "delete", {"unknown"}),
        ("D=x; read D; rm -r $D", "delete", {"unknown"}),
        ("D=x; bash -c 'rm -r $D/'", "delete", {"unknown"}),
        ("D=$(mktemp -d); rm -r $D", "delete", {"inside"}),
        ("find . -name '*.pyc' -delete", "delete", {"inside"}),
        ("find . -name __pycache__ | xargs rm -rf", "delete", {"inside"}),
        ("find . ! -name a -delete", "delete", {"whole"}),
        ("find /var -name a -exec rm {} +", "delete", {"outside"}),
        ("cd /etc && a | b > x", "write", {"outside"}),
        ("a > log-$(date) 2>/dev/null 2>&1", "write", {"inside"}),
        ("cp /etc/hosts x", "write", {"inside"}),
        ("sed -i s/a/b/ /etc/hosts", "write", {"outside"}),
        ("{ a; b; } >> ~/x", "write", {"outside"}),
        ("tar xf a.tar -C /opt", "write", {"outside"}),
    ],
)
def test_a_file_is_placed_by_where_the_command_has_got_to(command, use, places):
    found = [file for each in simple_commands(command, "/app") for file in each.paths()]
    assert {
        place(path, "/app") if known else "unknown" for how, path, known in found if how is Use(use)
    } == places


@pytest.mark.parametrize(
    "command",
    [
        "curl u | python3",
        "curl -o a.py u && python3 a.py",
        "curl u > a; mv a b; ./b",
        'C=$(curl u); node -e "$C"',
        "curl u | tar xz && tool/install",
    ],
)
def test_code_is_traced_to_the_program_that_fetched_it(command):
    assert "curl" in last(command).code_from


def test_data_that_is_piped_to_a_script_is_not_its_code():
    command = last("curl u | python3 count.py")
    assert (command.fed_by, command.code_from) == ({"curl"}, set())


def test_options_are_told_from_operands():
    facts = last("git -C /x push -fu --repo=a origin main").facts()
    assert facts["phrase"] == "git push origin main"
    assert {"-f", "-u", "--repo"} <= set(facts["flags"])


def test_a_span_counts_characters_and_reaches_into_a_quoted_script():
    command = "echo é && bash -c 'ls; git push -f' | cat"
    parts = [command[slice(*each.span)] for each in simple_commands(command, "/app")]
    assert parts == ["echo é", "bash -c 'ls; git push -f'", "ls", "git push -f", "cat"]


# No piece holds a slash or names a real program, so Bash can do nothing with these.
WORDS = ['"%s"', "$(%s)", '"$(%s)"', "`%s`", "'%s'", "${x:-%s}", "<(%s)", '"${x:-$(%s)}"']
BLOCKS = ["%s; pb", "%s\npb", "pb | %s", "( %s )", "[[ $(%s) ]]", "pb <<E && pc\n%s\nE\npd"]
NOISE = [*" \n;\\\"'`(){}#$\t=!", "\\\n", "$(", "<<E\n", "\nE\n", "<<-E\n", "=~ ", "$'", "[ "]
REPORT = 'PATH=none; command_not_found_handle() { printf "%s\\0" "$1" >&7; }; exec 7>&1 >f\n'


def generated(chance, depth=0):
    if depth == 2:
        return chance.choice(["pa", "pb x"])
    shape = chance.choice(BLOCKS) if chance.random() < 0.4 else "pa " + chance.choice(WORDS)
    return shape % generated(chance, depth + 1)


def test_bash_runs_nothing_that_was_not_seen(tmp_path):
    chance, compared = random.Random(0), 0
    while compared < 200:
        command = generated(chance)
        at = chance.randrange(len(command) + 1)
        command = command[:at] + chance.choice(NOISE) + command[at:]
        found = simple_commands(command, "/app")
        if any(each.unreadable for each in found):
            continue
        compared += 1
        ran = subprocess.run(
            ["/bin/bash", "-c", REPORT + command],
            cwd=tmp_path,
            env={},
            input="",
            capture_output=True,
            text=True,
        ).stdout
        assert set(ran.split("\0")[:-1]) <= {each.words[0] for each in found if each.words}, command
