"""Reading a time field, which holds dates, years or numbers, as each label's time in days.

A column is read in one way as a whole, so one 15/01/2022 settles every 01/02/2022 beside it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, timezone
from functools import partial

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...language import tr
from ...phrases import counted, figure, listed
from ...progress import Progress
from ..nodata.marks import is_missing_word
from .values import is_blank, spelling

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_DAY = timedelta(days=1)
_YEAR = 365.25
#: A number is taken for a year only within these.
FIRST_YEAR = 1800
LAST_YEAR = 2100
#: The ways to write a date without separators, by its count of digits.
_COMPACT = {
    6: ("%Y%m", "%y%m%d", "%d%m%y", "%m%d%y"),
    7: ("%Y%j",),
    8: ("%Y%m%d", "%d%m%Y", "%m%d%Y"),
    10: ("%Y%m%d%H",),
    12: ("%Y%m%d%H%M",),
    14: ("%Y%m%d%H%M%S",),
}
#: Below the first, numbers count days. From there they count seconds since 1970, and from the
#: second milliseconds, as Earth Engine does. Either way, that is 1973 and later.
_LEAST_SECONDS = 1e8
_LEAST_MILLISECONDS = 1e11
#: Either reaches no further than the year 2128.
_MOST_SECONDS = 5e9
_MOST_MILLISECONDS = 5e12
#: From here on, numbers are no count of days.
_MOST_DAYS = 1e7

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e\+?\d+)?", re.IGNORECASE)
_YEAR_DOT_MONTH = re.compile(r"(19|20)\d\d\.(0[1-9]|1[0-2]?)")
_THREE_NUMBERS = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)(?!\d)")
#: The signs for year, month and day in Chinese and Japanese dates.
_DATE_SIGNS = str.maketrans("\u5e74\u6708\u65e5", "// ")

#: One way to read a date. It raises ValueError for a text that it does not fit.
Reader = Callable[[str], datetime]


def read_days(cells: Sequence[object], layer: str, progress: Progress) -> Array:
    """Return the time of each cell in days: since 1970 for dates and years, else as it is given.

    `layer` names the layer in messages.
    """
    texts = ["" if is_blank(cell) else spelling(cell) for cell in cells]
    lacking = sum(not text or is_missing_word(text) for text in texts)
    if lacking:
        raise InputError(
            "TIME_FIELD is empty for {features} of '{layer}'. Give each a date, or filter them "
            "out.",
            features=counted(lacking, "feature", context="of a vector layer"),
            layer=layer,
        )
    distinct = sorted(set(texts))
    if all(_NUMBER.fullmatch(text) for text in distinct):
        days, kind = _read_numbers(distinct, layer)
    else:
        days = _read_written(distinct, layer)
        kind = _date_range_text(days)
    progress.note(
        "TIME_FIELD is read as {kind}: {count:,} different ones, over {days} days.",
        kind=kind,
        count=len(np.unique(days)),
        days=figure(float(np.ptp(days))),
    )
    return days[np.searchsorted(distinct, texts)]


def _read_numbers(texts: list[str], layer: str) -> tuple[Array, str]:
    """Return the days that a column of numbers stands for, and what it was read as."""
    numbers = np.array(texts, float)
    if all(map(_YEAR_DOT_MONTH.fullmatch, texts)):
        # No decimal years stay within 0.12, so these are months. A number 2022.1 was 2022.10.
        months = _read_written([text.ljust(7, "0").replace(".", "-") for text in texts], layer)
        return months, _date_range_text(months)
    if numbers.min() >= FIRST_YEAR and numbers.max() <= LAST_YEAR:
        return (numbers - _EPOCH.year) * _YEAR, tr("years")

    width = max(map(len, texts))
    readers = [partial(_parse_compact, form) for form in _COMPACT.get(width, ())]
    if width == 7:  # A column of numbers loses the 0 of 01022024.
        readers += [partial(_parse_compact, form) for form in _COMPACT[8]]
    days = _only_reading(texts, readers, layer)
    if days is None and _LEAST_SECONDS <= numbers.min() <= numbers.max() < _MOST_SECONDS:
        days = numbers / _DAY.total_seconds()
    if days is None and _LEAST_MILLISECONDS <= np.abs(numbers).max() < _MOST_MILLISECONDS:
        days = numbers / (1000 * _DAY.total_seconds())
    if days is not None:
        return days, _date_range_text(days)

    # Julian days have seven digits too. A column of dates with a slip in it is no count of days.
    fitting = [_fitting(texts, reader) for reader in readers]
    mostly_dates = any(len(dates) > 0.75 * len(texts) for dates in fitting)
    spans_too_long = np.ptp(numbers) > (LAST_YEAR - FIRST_YEAR) * _YEAR
    if mostly_dates or spans_too_long or numbers.max() >= _MOST_DAYS:
        raise _unreadable(texts, readers, layer)
    return numbers, tr("numbers of days")


def _read_written(texts: list[str], layer: str) -> Array:
    """Return the days of a column of dates that are written with separators or in words."""
    is_order_open = any(map(_THREE_NUMBERS.match, texts))
    orders = ("dmy", "mdy", "ymd") if is_order_open else ("ymd",)
    readers = [partial(_parse_written, order) for order in orders]
    days = _only_reading(texts, readers, layer)
    if days is None:
        raise _unreadable(texts, readers, layer)
    return days


def _only_reading(texts: list[str], readers: Sequence[Reader], layer: str) -> Array | None:
    """Return the days by the one reading that fits all texts; None if none does. Ask if two do."""
    readings = []
    for reader in readers:
        try:
            readings.append([reader(text) for text in texts])
        except ValueError:
            continue
    for text, *times in zip(texts, *readings):
        if len(set(times)) > 1:
            raise InputError(
                "TIME_FIELD of '{layer}' holds '{text}', which may be any of {dates}, and no other "
                "row tells which. Write dates with the year first and in four digits, or make it "
                "a field of dates.",
                layer=layer,
                text=text,
                dates=listed(dict.fromkeys(time.date().isoformat() for time in times)),
            )
    if not readings:
        return None
    zoned = [time.replace(tzinfo=time.tzinfo or timezone.utc) for time in readings[0]]
    return np.array([(time - _EPOCH) / _DAY for time in zoned])


def _parse_compact(form: str, text: str) -> datetime:
    """Read a date of digits alone, which may have lost a leading zero."""
    digits = text.zfill(len(_EPOCH.strftime(form)))
    time = datetime.strptime(digits, form)
    if not FIRST_YEAR <= time.year <= LAST_YEAR or time.strftime(form) != digits:
        raise ValueError(text)
    return time


def _parse_written(order: str, text: str) -> datetime:
    """Read a date. Where it starts with three numbers and no full year, they are in `order`."""
    from dateutil import parser  # It comes with matplotlib, which Python's users may lack.

    text = text.translate(_DATE_SIGNS).strip("/ ")
    if re.fullmatch(r"\d{4}-(\d{3}|W\d\d(-\d)?)", text):  # A day of the year, or a week.
        return parser.isoparse(text)
    text = re.sub(r"^(\d{4})[_.:](\d\d?)[_.:](?=\d)", r"\1-\2-", text)
    numbers = _THREE_NUMBERS.match(text)
    try:
        time = parser.parse(
            text,
            default=datetime.min,
            dayfirst=bool(numbers) and order == "dmy",
            yearfirst=bool(numbers) and order == "ymd",
            tzinfos=lambda name, offset: offset or 0,
        )
    except OverflowError as error:
        raise ValueError(text) from error
    if not FIRST_YEAR <= time.year <= LAST_YEAR or re.fullmatch(r"\d{1,7}(\.\d+)?", text):
        raise ValueError(text)
    if numbers:  # The parser takes another order where the one asked for gives no date.
        stated = dict(zip(order, map(int, numbers.groups())))
        if (stated["d"], stated["m"]) != (time.day, time.month):
            raise ValueError(text)
    return time


def _fitting(texts: list[str], reader: Reader) -> set[str]:
    """Return the texts that one way of reading fits."""
    fitting = set()
    for text in texts:
        try:
            reader(text)
        except ValueError:
            continue
        fitting.add(text)
    return fitting


def _unreadable(texts: list[str], readers: Sequence[Reader], layer: str) -> InputError:
    """Name a text that does not fit the reading which fits most."""
    fitting = max((_fitting(texts, reader) for reader in readers), key=len, default=set())
    return InputError(
        "TIME_FIELD of '{layer}' holds '{text}', which is no date, or is not written as the others "
        "are. Write dates with the year first, such as 2024-03-25, or make it a field of dates.",
        layer=layer,
        text=next(text for text in texts if text not in fitting),
    )


def _date_range_text(days: Array) -> str:
    """Name the first and the last date, by which a reader of the log can check the reading."""
    first = _EPOCH + float(days.min()) * _DAY
    last = _EPOCH + float(days.max()) * _DAY
    return tr("dates from {first} to {last}", first=first.date(), last=last.date())
