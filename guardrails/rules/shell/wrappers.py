"""Programs that run another command, which is named in their arguments."""

import re
from dataclasses import dataclass, field

from guardrails.rules.shell.arguments import (
    Arguments,
    is_option,
    program_name,
    sort_arguments,
    take_option,
)
from guardrails.rules.shell.files import found_by
from guardrails.rules.shell.words import UNKNOWN, known


@dataclass(frozen=True)
class Wrapper:
    valued: str = ""  # its options that take a value
    operands: int = 0  # how many of its own come before the command
    joins: bool = False  # it joins the rest with spaces, and hands that to a shell
    script: str = ""  # its options whose value goes to a shell
    moves: str = ""  # its options that change the folder


_CONTAINER = Wrapper(
    "-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network "
    "--net --entrypoint --platform -m --memory --cpus --gpus -l --label --restart --cap-add -h",
    operands=1,
)
_RUNNER = Wrapper(
    "-p --package --with --from --python --project --directory --group --extra --env-file -n "
    "--name --prefix --spec",
    script="-c --call",
    moves="--directory",
)
_TMUX = Wrapper("-t -s -n -c -e -x -y", joins=True, moves="-c")
WRAPPERS = {
    tuple(name.split()): wrapper
    for names, wrapper in {
        "nohup, setsid, builtin, command, busybox, caffeinate, unbuffer, chronic": Wrapper(),
        "fakeroot, valgrind, proxychains, torsocks, git bisect run, op run, doppler run": Wrapper(),
        "asdf exec, pyenv exec, rbenv exec, railway run": Wrapper(),
        "env": Wrapper("-u --unset", script="-S --split-string", moves="-C --chdir"),
        "sudo, doas, pkexec": Wrapper("-u --user -g --group -h -p -C -U", moves="-D --chdir"),
        "su, runuser, script": Wrapper("-u -s -g", operands=1, script="-c --command"),
        "timeout, gtimeout": Wrapper("-s --signal -k --kill-after", operands=1),
        "nice, ionice": Wrapper("-n -c --adjustment"),
        "time, strace, ltrace": Wrapper("-f --format -o --output -e -p -s"),
        "stdbuf": Wrapper("-i -o -e"),
        "exec": Wrapper("-a"),
        "xvfb-run, dotenv, sshpass": Wrapper("-s -n -f -e -p"),
        "chroot, taskset, chrt, gosu, direnv exec, aws-vault exec": Wrapper(operands=1),
        "flock": Wrapper("-w -E", operands=1, script="-c --command"),
        "nix-shell": Wrapper("-p", operands=9, script="--run --command"),
        "screen": Wrapper("-S"),
        "xargs": Wrapper("-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter --arg-file"),
        "parallel": Wrapper("-j -n -N --jobs"),
        "eval, git submodule foreach": Wrapper(joins=True),
        "watch": Wrapper("-n --interval", joins=True),
        "tmux new, tmux new-session, tmux new-window, tmux send-keys": _TMUX,
        "pnpm -r exec, bun x": _RUNNER,
        "npx, bunx, uvx, npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx": _RUNNER,
        "uv run, uv tool run, poetry run, pipenv run, pipx run, pdm run, hatch run": _RUNNER,
        "bundle exec, conda run, mamba run, micromamba run": _RUNNER,
        "docker exec, docker run, podman exec, podman run": _CONTAINER,
        "docker compose exec, docker compose run, docker-compose exec": _CONTAINER,
        "docker-compose run": _CONTAINER,
        "kubectl exec": Wrapper("-n --namespace -c --container --context", operands=1),
        "ssh": Wrapper("-i -p -o -F -J -l -L -R -D -S -b -c -e -W", operands=1, joins=True),
    }.items()
    for name in names.split(", ")
}
# `pnpm NAME` runs an installed program if no script has that name. These are the ones that matter.
_INSTALLED = {
    "prisma", "drizzle-kit", "wrangler", "vercel", "netlify", "firebase", "supabase", "cdk", "sst",
    "serverless", "sls", "rimraf", "semantic-release", "release-it", "gh-pages",
}  # fmt: skip
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass
class Wrapped:
    own: list[str]  # the wrapper, with its own arguments
    commands: list[list[str]] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    env: list[str] = field(default_factory=list)
    folder: str = "."


def unwrap(words: list[str], given: str) -> Wrapped:
    """What this command hands on to be run. `given` is the text on its standard input."""
    program = program_name(words[0])
    if program == "find":
        return _find(words)
    if program == "python" and "-m" in words[1:3]:
        at = words.index("-m") + 1
        return Wrapped(words[:at], [words[at:]] if words[at:] else [])
    if program in {"pnpm", "yarn", "bun"} and _INSTALLED & set(words[1:2]):
        return Wrapped(words[:1], [words[1:]])
    if program in {"trap", "alias"}:
        operands = sort_arguments(program, words[1:]).operands
        scripts = [each.partition("=")[2] for each in operands] if program == "alias" else operands
        return Wrapped(words, scripts=scripts[:1] if program == "trap" else scripts)
    for length in (3, 2, 1):
        if wrapper := WRAPPERS.get((program, *words[1:length])):
            return _wrapped(program, wrapper, words, min(length, len(words)), given)
    return Wrapped(words)


def _wrapped(program: str, wrapper: Wrapper, words: list[str], start: int, given: str) -> Wrapped:
    options, rest, env = Arguments(), words[start:][::-1], []
    valued = frozenset(f"{wrapper.valued} {wrapper.script} {wrapper.moves}".split())
    while rest:
        if rest[-1] in {"-", "--"}:
            rest.pop()
        elif is_option(rest[-1]):
            take_option(rest.pop(), rest, valued, options)
        elif _ASSIGNMENT.match(rest[-1]) and not wrapper.joins:
            env.append(rest.pop())
        elif len(options.operands) < wrapper.operands:
            options.operands.append(rest.pop())
        else:
            break
    inner = rest[::-1]
    if program == "command" and options.has("-v", "-V"):
        return Wrapped(words)
    folder = [".", *options.values_of(*wrapper.moves.split())][-1]
    found = Wrapped(words[: len(words) - len(inner)], env=env, folder=folder)
    if scripts := options.values_of(*wrapper.script.split()):
        found.scripts = [" ".join([script, *inner]) for script in scripts]
    elif inner and (wrapper.joins or program == "parallel"):
        found.scripts = [" ".join(inner if wrapper.joins else [*inner, UNKNOWN])]
    elif inner:
        found.commands = [_with_input(inner, options, given) if program == "xargs" else inner]
    return found


def _with_input(command: list[str], options: Arguments, given: str) -> list[str]:
    readable = known(given) and not options.has("-a", "--arg-file", "-d", "--delimiter")
    items = given.split() if readable and not re.search(r"""['"\\]""", given) else []
    items = items or [f"{UNKNOWN}$input"]
    placeholders = options.values_of("-I", "--replace") or ["{}"] * options.has("-i", "--replace")
    return _filled(command, placeholders[0], items) if placeholders else command + items


def _find(words: list[str]) -> Wrapped:
    found, rest = Wrapped([]), iter(words)
    for word in rest:
        found.own.append(word)
        if word in {"-exec", "-execdir", "-ok", "-okdir"}:
            command: list[str] = []
            for each in rest:
                if each == ";" or (each == "+" and command[-1:] == ["{}"]):
                    break
                command.append(each)
            if command:
                found.commands.append(_filled(command, "{}", found_by(found.own[1:])))
    return found


def _filled(command: list[str], placeholder: str, items: list[str]) -> list[str]:
    """Repeat each word that holds `placeholder`, such as `{}`, once for each item."""
    if len(items) * sum(word.count(placeholder) for word in command) > 100:
        items = [f"{UNKNOWN}$input"]
    filled = []
    for word in command:
        filled += (
            [word.replace(placeholder, item) for item in items] if placeholder in word else [word]
        )
    return filled
