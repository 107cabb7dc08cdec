"""The key that signs commits, and checking a repository's commits against the ledger."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from guardrails.accounts.models import Actor
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event
from guardrails.ledger.writing import Recorder, writing
from guardrails.playbooks import events
from guardrails.playbooks.operations import REPLACE_COMMIT_KEY
from guardrails.refusals import InvalidError, SetupError
from guardrails.workshop.chronicle.git import GitError, git
from guardrails.workshop.chronicle.sealing import SigningKey, is_signed

KEY_CREATED = events.CommitKeyCreated.KIND


@dataclass(frozen=True)
class CheckedCommit:
    commit: str
    subject: str
    fault: str
    same_as: str = ""  # the sealed commit that this one merges or squashes


def public_keys() -> list[str]:
    """Every key that has ever signed for this console, oldest first."""
    created = Event.objects.of(events.CommitKeyCreated)
    return [event.read(events.CommitKeyCreated).public_key for event in created]


def keys_to_trust() -> list[str]:
    """The public keys, of which the first is made now if no project has needed it yet."""
    if not public_keys():
        with writing(SYSTEM) as record:
            ensure_commit_key(record)
    return public_keys()


def commit_key() -> SigningKey:
    """The present key. One that is lost is never replaced unasked."""
    created = Event.objects.of(events.CommitKeyCreated).latest("seq").read(events.CommitKeyCreated)
    key = SigningKey(Path(settings.HYDRA_KEYS, created.file))
    if key.public() != created.public_key:
        raise SetupError(
            f"{key.path.name} is not the commit signing key that the ledger names. Restore it.",
            code="no_signing_key",
        )
    return key


def ensure_commit_key(record: Recorder) -> None:
    if not public_keys():
        _create_key(record.as_system())


def new_commit_key(*, actor: Actor) -> str:
    """Sign with a new key from now on. Commits signed by earlier ones still verify."""
    with REPLACE_COMMIT_KEY.writing(actor) as record:
        return _create_key(record)


def check_commits(repository: Path, revisions: str) -> Iterator[CheckedCommit]:
    """Each commit of a range, oldest first, with what keeps it from being a sealed one.

    A merge or squash counts as sealed if it has a seal's tree, and that seal's base as its first
    parent. The ledger then vouches for it in place of a signature.
    """
    if not repository.is_dir():
        raise InvalidError(f"There is no repository at {repository}.")
    try:
        listing = git(
            *("rev-list", "--reverse", "--no-commit-header", "--format=%H%x00%T%x00%P%x00%s"),
            *("--end-of-options", revisions, "--"),
            cwd=repository,
        )
    except GitError as error:
        raise InvalidError(f"Could not list {revisions} in {repository}: {error}") from error
    keys = public_keys()
    seals = {event.data["commit"]: event for event in Event.objects.of(events.RunSealed)}
    by_content = {(seal.data["tree"], seal.data["base"]): seal for seal in seals.values()}
    for line in listing.split(b"\n")[:-1]:
        commit, tree, parents, subject = line.decode(errors="replace").split("\0", 3)
        base = parents.partition(" ")[0]
        original = None if commit in seals else by_content.get((tree, base))
        if original and _was_audited(original, tree=tree, base=base):
            yield CheckedCommit(commit, subject, "", same_as=original.data["commit"])
            continue
        faults = [] if is_signed(repository, commit, keys) else ["no valid signature"]
        if not _was_audited(seals.get(commit), tree=tree, base=parents):
            faults.append("no passed audit in the ledger")
        yield CheckedCommit(commit, subject, ", ".join(faults))


def _was_audited(seal: Event | None, *, tree: str, base: str) -> bool:
    audit = seal and Event.objects.of(events.RunAudited).filter(seq=seal.data["audit"]).first()
    if not audit:
        return False
    return (audit.data["passed"], audit.data["tree"], audit.data["base"]) == (True, tree, base)


def _create_key(record: Recorder) -> str:
    key = SigningKey(Path(settings.HYDRA_KEYS, f"commits-{len(public_keys()) + 1}.key"))
    key.create()
    record(events.CommitKeyCreated, SYSTEM, public_key=key.public(), file=key.path.name)
    return key.public()
