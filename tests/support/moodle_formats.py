"""How Moodle formats a worksheet's labels, dates and numbers in each language."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from babel import dates


class Language(NamedTuple):
    code: str
    participant_prefix: str
    date_format: str
    decimal_separator: str
    no: str
    draft: str
    extension: str  # synthetic wording, with the date where this language has it
    group: str
    default_group: str
    id_number: str

    def translate(self, label):
        """Return the real translation where the product relies on it, and else a synthetic one."""
        if self.code == "en":
            return label
        if label == "Identifier" and self.code in ("de", "ja"):
            return "ID"
        real = {"Group": self.group, "ID number": self.id_number}
        return real.get(label, f"{label[::-1]} [{self.code}]")

    def format_number(self, text):
        return text.replace(".", self.decimal_separator)

    def format_time(self, time):
        def format_field(match):
            if pattern := {"%A": "EEEE", "%B": "MMMM"}.get(match[0]):
                return dates.format_date(time, pattern, locale=self.code)
            return time.strftime({"%d": "%-d", "%I": "%-I"}.get(match[0], match[0]))

        return re.sub("%.", format_field, self.date_format)


with Path(__file__).with_name("moodle_languages.tsv").open(encoding="utf-8") as _file:
    LANGUAGES = {row[0]: Language(*row) for row in list(csv.reader(_file, delimiter="\t"))[1:]}
