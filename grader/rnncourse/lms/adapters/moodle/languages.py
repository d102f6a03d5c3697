"""The labels and dates of a Moodle worksheet, in the languages of `LOCALES`.

The labels are those that the position of a column cannot replace. Each has the identifier of
its Moodle string, and is compared after `normalize_name`.
"""

import re
from datetime import date, datetime, time
from functools import cache, lru_cache

from rnncourse.course import date_parsing
from rnncourse.roster.identity import normalize_name

LOCALES = "en ar ca de el es eu fr gl it ja ko lt nl pt ro ru sv tr uk ur zh".split()  # noqa: SIM905


def _parse_labels(labels: str) -> tuple[str, ...]:
    return tuple(map(normalize_name, labels.split("|")))


# `no`, and a spreadsheet's boolean.
NO = _parse_labels("No|False|لا|Nein|Όχι|Ez|Non|아니오|Ne|Nee|Não|Nu|Нет|Nej|Hayır|Ні|نہیں|否")
# The start of `submissionstatus_draft`.
DRAFT = _parse_labels(
    "Draft|مسودة|Esborrany|Entwurf|Προσχέδιο|Borrador|Zirriborroa|Brouillon|Bozza|下書き|초안|"
    "Juodraštis|Concept|Trabalho em curso|Черновик|Utkast|Taslak|Чорновик|مسودہ|草稿"
)
# `submissionteam`
GROUP_HEADING = _parse_labels(
    "Group|المجموعة|Grup|Gruppe|Ομάδα|Grupo|Taldea|Groupe|Gruppo|グループ|그룹|Grupė|Groep|Группы|"
    "Grupp|Група|گروپ|小组"
)
# `defaultteam`
DEFAULT_GROUP = _parse_labels(
    "Default group|المجموعة الأساسية|Grup per defecte|Standard-Gruppe|Προεπιλεγμένη ομάδα|"
    "Grupo predeterminado|Talde lehenetsia|Groupe par défaut|Gruppo di default|デフォルトグループ|"
    "기본 모둠|Numatyta grupė|Standaard groep|Grupo predefinido|Grup implicit|Группа по умолчанию|"
    "Standardgrupp|Varsayılan grup|Типова група|پہلے سے طے شدہ گروپ|默认小组"
)
# `idnumber`
ID_NUMBER_HEADING = _parse_labels(
    "ID number|رقم المُعرَّف|Número ID|ID-Nummer|Αναγνωριστικός αριθμός|Número de ID|ID zenbakia|"
    "Numéro d’identification|Codice identificativo|IDナンバ|id 번호|ID numeris|Nummer (ID)|"
    "Número de identificação (ID)|Număr ID|Индивидуальный номер|ID numarası|Індивідуальний номер|"
    "آئی ڈی نمبر|学号"
)
# `username`
USERNAME_HEADING = _parse_labels(
    "Username|اسم المستخدم|Nom d'usuari|Anmeldename|Όνομα χρήστη|Nombre de usuario|"
    "Erabiltzaile-izena|Nom d’utilisateur|Nome de usuario|ユーザ名|사용자 아이디|Naudotojo vardas|"
    "Gebruikersnaam|Nome de utilizador|Nume de utilizator|Логин|Användarnamn|Kullanıcı adı|"
    "Ім’я входу|صارف نام|用户名"
)

TIME_OF_DAY = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(?![\d:])(?:\s*([AP])M\b)?", re.IGNORECASE)
_NUMERIC_MONTH = re.compile(r"(?<!\d)(\d\d?)\s*[月월]")
_APOSTROPHES = str.maketrans("", "", "'’ʼ")


def parse_datetime(text: str) -> datetime:
    """Parse the one date and time in `text`, which may be a sentence. Raises ValueError.

    Moodle takes month and weekday names from CLDR, as Babel does. Other languages, and dates that
    a spreadsheet has reformatted, go to `date_parsing.parse_datetime`.
    """
    match = TIME_OF_DAY.search(text)
    if match and (parsed := _parse_date(f"{text[: match.start()]} {text[match.end() :]}")):
        day, localized_period = parsed
        hour, period = int(match[1]), (match[3] or localized_period).upper()
        if period and hour <= 12:  # Ukrainian has "23:59 PM"
            hour = hour % 12 + 12 * (period == "P")
        return datetime.combine(day, time(hour, int(match[2])))
    return date_parsing.parse_datetime(re.split(r":\s|：", text)[-1].strip()).replace(tzinfo=None)


@lru_cache(maxsize=1024)
def _parse_date(text: str) -> tuple[date, str] | None:
    """Return the date whose month and weekday `text` names, and "A", "P" or "" for its period."""
    text = text.casefold().translate(_APOSTROPHES)
    numeric_month = _NUMERIC_MONTH.search(text)
    numbers = sorted(map(int, re.findall(r"\d+", _NUMERIC_MONTH.sub(" ", text))))
    if len(numbers) != 2 or not 1000 <= numbers[1] <= 9999:
        return None
    day_number, year = numbers
    for weekdays, months, periods in map(_load_calendar_names, LOCALES):
        for month, month_name in [(int(numeric_month[1]), "")] if numeric_month else months:
            try:
                day = date(year, month, day_number)
            except ValueError:
                continue
            weekday = weekdays[day.weekday()]
            # Turkish "Cumartesi" (Saturday) contains "Mart" (March).
            if weekday in text and month_name in text.replace(weekday, " "):
                words = re.split(r"[\s,،]+", text)
                return day, next((periods[w] for w in words if w in periods), "")
    return None


@cache
def _load_calendar_names(
    locale: str,
) -> tuple[dict[int, str], list[tuple[int, str]], dict[str, str]]:
    """Return the weekdays (Monday is 0), the months, and "A" or "P" by the word for AM or PM."""
    from babel import dates

    weekdays = dates.get_day_names("wide", locale=locale)
    periods = dates.get_period_names("abbreviated", "format", locale)
    return (
        {index: name.casefold().translate(_APOSTROPHES) for index, name in weekdays.items()},
        [
            (month, name.casefold().translate(_APOSTROPHES))
            for context in ("format", "stand-alone")
            for month, name in dates.get_month_names("wide", context, locale).items()
        ],
        {periods["am"].casefold(): "A", periods["pm"].casefold(): "P"},
    )
