import io
import zipfile
from pathlib import Path

from guardrails.accounts.models import Agent
from guardrails.ledger import keys
from guardrails.ledger.models import Head
from guardrails.ledger.signing import checkpoint
from guardrails.verification.services import verify
from tests.support.calls import ok
from tests.support.ledger import countersigned, write_notes
from tests.support.pages import text_of


def test_the_ledger_page_says_how_far_it_is_verified_and_witnessed(browse, viewer, api, monitor):
    reader, witness = browse(viewer), api(monitor)
    for words in ("Not run yet", "Not witnessed"):
        assert words in text_of(reader.get("/ledger"))

    seq = ok(witness.post("ledger/witnesses", countersigned(vars(checkpoint()))))["seq"]
    write_notes(2)
    verify()

    for words in ("Whole", f"Through event {seq}", "No witness has seen the newest 3 events"):
        assert words in text_of(reader.get("/ledger"))
    assert "watcher" in text_of(reader.get("/ledger/verification"))


def test_an_old_verification_or_a_lost_key_is_never_shown_as_whole(browse, viewer, later):
    reader = browse(viewer)
    verify()
    later(minutes=10)
    assert "Out of date" in text_of(reader.get("/ledger"))

    verify()
    keys.key_path(Head.objects.get().key_id).unlink()
    said = text_of(reader.get("/ledger/files/checkpoint.json", follow=True))
    assert ("Out of date" in said, "Restore it from a backup" in said) == (True, True)


def test_a_fault_leads_from_the_inbox_through_its_acknowledgement_to_resuming(
    browse, admin, agent, events
):
    person = browse(admin)
    Agent.objects.update(standing_level=3)
    verify()
    assert "level is AUTONOMOUS in the database" in text_of(person.get("/"))
    assert "Acknowledge the ledger's fault first" in text_of(person.get("/halt"))

    seq = events("ledger.fault_found")[0].seq
    person.post(f"/ledger/{seq}/acknowledge", {"reason": "An edit by hand"})
    resumed = person.post("/halt/resume", {"reason": "Go on", "confirm": "on"}, follow=True)

    assert "The system has resumed" in text_of(resumed)
    assert "Nothing is waiting" in text_of(person.get("/"))
    for words in ("Fails", "Acknowledged"):
        assert words in text_of(person.get("/ledger/verification"))


def test_what_the_pages_hand_out_verifies_offline(browse, viewer, promote, events, shell):
    reader, approval = browse(viewer), promote("v2")["id"]
    receipt = f"/ledger/{events('approval.approved')[0].seq}/receipt"
    assert receipt in reader.get(f"/approvals/{approval}").text
    assert receipt in reader.get(receipt.removesuffix("/receipt")).text
    for name in ("checkpoint.json", "ledger.jsonl", "key.pem"):
        Path(name).write_bytes(reader.get(f"/ledger/files/{name}").getvalue())
    Path("receipt.json").write_bytes(reader.get(receipt).content)

    export = ("ledger.jsonl", "--key", "key.pem", "--checkpoint", "checkpoint.json")
    assert shell("ledger", "verify", *export)[0] == 0
    assert shell("receipt", "receipt.json", "--key", "key.pem")[0] == 0
    assert reader.get("/ledger/files/other").status_code == 404
    assert "Event 1 has no receipt" in text_of(reader.get("/ledger/1/receipt", follow=True))


def test_the_spreadsheet_holds_what_was_searched_for(browse, viewer, agent):
    reader, address = browse(viewer), "/ledger/files/ledger.csv?kind=agent.registered"
    assert address in reader.get("/ledger?kind=agent.registered").text

    _, row = reader.get(address).getvalue().decode().splitlines()

    assert "agent:trainer" in row


def test_the_auditors_files_verify_whatever_happens_during_the_download(browse, viewer, shell):
    download = browse(viewer).get("/ledger/files/ledger.zip")
    write_notes(1)
    zipfile.ZipFile(io.BytesIO(download.getvalue())).extractall()

    files = "ledger.jsonl --key key.pem --checkpoint checkpoint.json"
    code, said = shell("ledger", "verify", *files.split())

    assert code == 0
    assert f"holds the checkpoint of event {Head.objects.get().seq - 1}" in said
