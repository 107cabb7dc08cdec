import pytest

PATH = "locale/nb/shop.po"
CATALOGUE = """
msgid ""
msgstr "Report-Msgid-Bugs-To: <bugs@shop.example>\\n"

msgid "%(n)d parcel"
msgid_plural "%(n)d parcels for {name}"
msgstr[0] "En pakke"
msgstr[1] ""
"%(n)d pakker til {name}"
"""


@pytest.mark.parametrize(
    ("old", "new"), [("%(n)d pakker", "%(count)d pakker"), ("til {name}", "{navn}"), ("En", "<b>")]
)
def test_a_translation_with_code_of_its_own_is_a_concern(read, old, new):
    [concern] = read({PATH: CATALOGUE.replace(old, new)})

    assert f"has `{new.split()[0]}`, which its original lacks" in concern.message


def test_a_sound_catalogue_is_examined_and_other_text_is_not(audit):
    result = audit({PATH: CATALOGUE, "locale/de/shop.po": "No catalogue."})

    assert (result.examined, result.unexamined) == ((PATH,), ("locale/de/shop.po",))
    assert [concern.kind for concern in result.concerns] == ["unexamined"]
