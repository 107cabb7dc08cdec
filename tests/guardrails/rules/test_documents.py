import tomllib
from typing import Literal

import pytest
from pydantic import Field, ValidationError

from guardrails.refusals import InvalidError, LimitError
from guardrails.rules.documents import Shape, YamlDocument, first_problem


class Pet(Shape):
    name: str
    legs: int = Field(4, ge=0)
    kind: Literal["cat", "dog"] = "cat"


class Home(Shape):
    pets: list[Pet]
    notes: list[object] = []


def read(text):
    return YamlDocument(text, Home).value


@pytest.mark.parametrize(
    "text",
    [
        "pets:\n  - name: Tom\n",
        "\ufeffpets:\r\n  - name: Tom\r\n",
        "---\n# ours\npets: [{name: Tom}]\n...\n",
        "notes: [&usual {name: Rex}]\npets: [{<<: *usual, name: Tom}]",
    ],
)
def test_a_document_reads_the_same_however_it_was_written(text):
    assert read(text).pets == [Pet(name="Tom")]


@pytest.mark.parametrize(
    ("second_pet", "cause"),
    [
        ("name: Rex\n    legz: 3", r"Line 4: pets\[2\] has the unknown key 'legz'. Did you mean"),
        ("name: Rex\n    colour: red", "Line 4: .*'colour'. Valid: name, legs, kind."),
        ("name: Rex\n    name: Max", "Line 4: This mapping repeats a key: 'name'."),
        ("legs: 3", r"Line 3: pets\[2\] lacks name."),
        ("name: Rex\n    legs: '3'", r"Line 4: pets\[2\].legs must be a whole number, not '3'."),
        ("name: Rex\n    legs: -1", "Line 4: .* must be at least 0, not -1."),
        ("name: Rex\n    kind: cow", "Line 4: .* must be 'cat' or 'dog', not 'cow'."),
        ("name:", "Line 3: .* must be text, but has no value."),
        ("name: no", "Line 3: .* must be text, not False."),
        ("name: ! Rex", "Line 3: YAML ignores a !"),
        ("name: !Rex", "Line 3: This is not YAML.* put it in quotes."),
        ("name: *", "Line 3: This is not YAML.* put it in quotes."),
        ("name: 2025-13-45", "Line 3: '2025-13-45' is not a valid timestamp."),
        ("name: R\0x", r"Line 3: U\+0000 is not text."),
        ("name: Rex\n\tlegs: 3", "Line 4: This is not YAML"),
        ("&me [*me]", "Line 3: An alias may not stand inside"),
        ("name: Rex\n---\npets: []", "Line 4: .*single document"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_cause(second_pet, cause):
    with pytest.raises(InvalidError, match=cause):
        read(f"pets:\n  - name: Tom\n  - {second_pet}\n")


def test_an_empty_document_is_refused():
    with pytest.raises(InvalidError, match="It is empty"):
        read("# nothing yet\n")


DOUBLINGS = ", ".join(f"&a{n + 1} [*a{n}, *a{n}]" for n in range(40))


@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        ("x" * 100_000, "100,000 characters at most"),
        (f"&a0 x, {DOUBLINGS}", "With its aliases written out"),
        ("&a x" + ", *a" * 501, "500 aliases"),
        ("[" * 60 + "]" * 60, "nested 50 deep"),
    ],
    ids=["size", "expansion", "aliases", "depth"],
)
def test_a_document_past_a_limit_is_refused(notes, cause):
    with pytest.raises(LimitError, match=cause):
        read(f"pets: []\nnotes: [{notes}]")


def test_the_wording_serves_other_formats():
    with pytest.raises(ValidationError) as caught:
        Home.model_validate(tomllib.loads("[[pets]]\nname = 5"))

    assert first_problem(caught.value) == (("pets", 0, "name"), "pets[1].name must be text, not 5.")
