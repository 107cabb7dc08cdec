"""The fields that choose a CSV file's columns and rows. `components/file_choices.html` has them."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from hydra_console.spreadsheets import readings, scores
from hydra_console.spreadsheets.choices import EVERY_SERIES, NO_COLUMN, Choice, Taken
from hydra_console.spreadsheets.selection import series_of
from hydra_console.spreadsheets.sheet import Sheet


class FileChoices(forms.Form):
    """It has no fields until a file is open. They stay if the file is then refused."""

    taken: Taken | None = None

    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(data, auto_id="file-%s", label_suffix="")

    def read_scores(self, file: UploadedFile) -> tuple[dict[str, Any], Taken]:
        sheet = scores.open_scores(file.read(scores.MAX_BYTES + 1))
        choice = self._offer(sheet, dict.fromkeys(scores.ROLES, scores.sources_of_scores(sheet)))
        fields, self.taken = scores.read_scores(sheet, choice)
        return fields, self.taken

    def read_readings(self, file: UploadedFile, zone: tzinfo) -> readings.Readings:
        sheet = readings.open_readings(file.read(readings.MAX_BYTES + 1))
        self.fields["skip_missing"] = forms.BooleanField(
            label="Skip rows that have no value", required=False
        )
        choice = self._offer(sheet, {"value": sheet.headings, "time": [*sheet.headings, NO_COLUMN]})
        found, self.taken = readings.read_readings(sheet, choice, zone)
        return found

    def _offer(self, sheet: Sheet, columns: Mapping[str, Sequence[str]]) -> Choice:
        """Add the fields that fit this file, and return what they choose."""
        for role, headings in columns.items():
            self.fields[f"{role}_column"] = forms.CharField(
                required=False,
                widget=forms.Select(
                    choices=[("", "Automatic"), *((each, each) for each in headings)]
                ),
            )
        if series := series_of(sheet):
            together = dict.fromkeys(f"{each.partition('=')[0]}={EVERY_SERIES}" for each in series)
            self.fields["series"] = forms.MultipleChoiceField(
                choices=[(each, each) for each in [*series, *together]],
                required=False,
                widget=forms.CheckboxSelectMultiple,
                help_text=f"Tick at most one for each column. {EVERY_SERIES} reads them as one.",
            )
        self.fields["rows"] = forms.CharField(
            required=False, help_text="Such as 2-6, 9. The file's first line is row 1."
        )
        self.order_fields([*(f"{role}_column" for role in columns), "series", "rows"])
        self.full_clean()  # a field in error is left out, and says why
        chosen = dict(self.cleaned_data)
        headings_chosen = {role: chosen.pop(f"{role}_column", "") for role in columns}
        return Choice({role: each for role, each in headings_chosen.items() if each}, **chosen)
