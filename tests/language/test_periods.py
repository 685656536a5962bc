from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from agent.language.periods import find_period

NOW = datetime(2027, 1, 6, 10, tzinfo=ZoneInfo("Europe/Berlin"))  # a Wednesday


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("what failed yesterday?", "2027-01-05", "2027-01-06"),
        ("last Wednesday", "2026-12-30", "2026-12-31"),
        ("this week", "2027-01-04", "2027-01-11"),
        ("in May 2023", "2023-05-01", "2023-06-01"),
        ("on 7 May, 2023", "2023-05-07", "2023-05-08"),
        ("in June", "2026-06-01", "2026-07-01"),
        ("in 2022", "2022-01-01", "2023-01-01"),
        ("3 days ago", "2027-01-03", "2027-01-04"),
        ("the past 3 days", "2027-01-03 10:00", "2027-01-06 10:00"),
        ("since Monday", "2027-01-04", "2027-01-06 10:00"),
        ("last night", "2027-01-05 18:00", "2027-01-06 07:00"),
        ("上週", "2026-12-28", "2027-01-04"),
        ("上周三", "2026-12-30", "2026-12-31"),
        ("前天", "2027-01-04", "2027-01-05"),
        ("去年5月", "2026-05-01", "2026-06-01"),
        ("最近七天", "2026-12-30 10:00", "2027-01-06 10:00"),
    ],
)
def test_past_periods(text, start, end):
    assert find_period(text, NOW) == tuple(datetime.fromisoformat(at).replace(tzinfo=NOW.tzinfo) for at in (start, end))


@pytest.mark.parametrize("text", ["may I see it?", "the last backup", "每周五", "cat /logs/2023-05-07"])
def test_other_words_name_no_period(text):
    assert find_period(text, NOW) is None
