"""The parsers, by example and by fuzzing."""

from contextlib import suppress
from datetime import date, time

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paxcast.files.imports.values import parsers
from paxcast.files.imports.values.columns import Column
from paxcast.files.imports.values.words import Unreadable

PARSERS = parsers.by_field({"j": "business"}, {"z": "refunded"})
DAY = date(2014, 10, 7)
EXAMPLES = {
    ("departure_date", "day-first"): dict.fromkeys(
        [
            "2014-10-07",
            "07OCT14",
            "7 October 2014",
            "Oct 7th, 2014",
            "2014年10月7日",
            "20141007",
            "07.10.14",
            "Tue 7/10/2014",
            "41919",
            "2014-10-07T23:30:00-05:00",
            "2014/10/7 9:12",
            "２０１４-１０-０７",
            "1412640000000",
            "07-Okt-2014",
            "07102014",
        ],
        DAY,
    ),
    ("departure_date", "month-first"): {"10/7/2014": DAY, "10/07/14 9:12 PM": DAY, "2014-10-07": DAY},
    ("cancelled_date", "day-first"): dict.fromkeys(["", "NULL", "0000-00-00", "9999-12-31"]),
    ("departure_time", ""): dict.fromkeys(
        ["0912", "912", "9:12", "9h12", "09.12", "9:12 AM", "09:12:00", "09:12:00.000", "0.38333"], time(9, 12)
    )
    | {"5": time(0, 5), "12:05 am": time(0, 5), "下午3:30": time(15, 30), "2014-10-07 21:30:00": time(21, 30)},
    ("birth_year", ""): {"1967": 1967, "1967.0": 1967, "67": 67, "12DEC67": 67, "03/04/1967": 1967, "n/a": None},
    ("fare", "point"): dict.fromkeys(
        ["1054.5", "1,054.50", "¥1,054.5", "CHF 1'054.50", "1054.5元", "1.0545E+03"], 1054.5
    ),
    ("fare", "comma"): dict.fromkeys(["1054,5", "1.054,50 €", "1\u202f054,5", "EUR1054,50"], 1054.5),
    ("cumulative_sales", "point"): {
        "1,012": 1012,
        "688.0": 688,
        "1,00,000": 100000,
        "-": None,
        "41 PAX": 41,
        "76张": 76,
    },
    ("days_before", "point"): dict.fromkeys(["30", "D-30", "提前30天", "30 days"], 30),
    ("discount", "point"): dict.fromkeys(["0.85", "85%", "8.5折", "85折", "八五折"], 0.85) | {"全价": 1.0},
    ("percentage", "point"): {"85": 0.85, "85%": 0.85, "2": 0.02},
    ("weekdays", ""): dict.fromkeys(
        ["12345", "1-5", "Mon-Fri", "X67", "1111100", "MTWTF--", "12345..", "周一至周五"], "12345"
    )
    | {"1-3-5--": "135", "Sa,So": "67", "Fri-Mon": "1567", "daily": "1234567"},
    ("stops", ""): {"A > B>C": "A>B>C", "PEK-SHA": "PEK>SHA", "Aix-les-Bains - Lyon": "Aix-les-Bains>Lyon"},
    ("passenger_id", ""): {"007": "007", " 7.0 ": "7", '="007"': "007", "'007": "007", "1E5": "1E5", "guest": None},
    ("origin", ""): {"NAN": "NAN", "ＰＥＫ\0": "PEK", "Gare\u00a0du  Nord": "Gare du Nord", "'=A1": "=A1"},
    ("trip_cabin", ""): {"二等座": "economy", "商务座": "business", "First Class": "first", "J": "business", "F": "F"},
    ("status", ""): {"FLOWN": "travelled", "已退票": "refunded", "No Show": "no-show", "Z": "refunded"},
    ("refunded", ""): {"Y": True, "false": False, "2014-10-07": True, "0000-00-00": False},
}
UNREADABLE = {
    "departure_date": ["2015-02-30", "7 Oct", "2014-10", "3014-10-07", "14-10-2014-1", "7", "soon"],
    "departure_time": ["2460", "25:00", "noon-ish"],
    "birth_year": ["1767", "2967", "167"],
    "fare": ["1,05", "1.2.3", "inf", "5 apples", "#DIV/0!", "true"],
    "cumulative_sales": ["1.7", "12%", "45 EUR", "4k"],
    "days_before": ["D+1"],
    "weekdays": ["8", "0000000", "often"],
    "passenger_id": ["1.1E+17", "1,23457E+11", "3301**********1234"],
    "status": ["Gold"],
}


def parse(field, text, convention=None):
    parser = PARSERS[field]
    return parser.parse(text, convention or parsers.CONVENTIONS.get(parser.choice, [""])[0])


@pytest.mark.parametrize(("field", "convention"), EXAMPLES)
def test_spellings(field, convention):
    expected = EXAMPLES[field, convention]
    assert {text: parse(field, text, convention) for text in expected} == expected


@pytest.mark.parametrize(("field", "text"), [(field, text) for field, texts in UNREADABLE.items() for text in texts])
def test_unreadable(field, text):
    with pytest.raises(Unreadable):
        parse(field, text)


@settings(max_examples=200)
@given(st.dates(date(1901, 1, 1), date(2199, 12, 31)))
def test_any_date_is_read_back(day):
    for pattern in ("%Y-%m-%d", "%Y%m%d", "%d%b%Y", "%B %d, %Y", "%d.%m.%Y", "%a %d/%m/%Y 23:59", "%Y年%m月%d日"):
        assert parse("departure_date", day.strftime(pattern), "day-first") == day
    assert parse("departure_date", f"{day.month}/{day.day}/{day.year}", "month-first") == day


@settings(max_examples=200)
@given(st.integers(0, 10**11), st.sampled_from(["", ",", " ", "'"]), st.sampled_from(["{}", "€{}", "{} EUR"]))
def test_any_amount_is_read_back(cents, group, pattern):
    text = pattern.format(f"{cents / 100:,.2f}".replace(",", group))
    assert parse("fare", text, "point") == cents / 100
    assert parse("fare", text.translate(str.maketrans(".,", ",.")), "comma") == cents / 100


PIECES = [
    *"0123456789.,-+/: 'T%eE",
    *[
        "2014",
        "10",
        "07",
        "000",
        "9999",
        "09:12",
        ":60",
        "Z",
        "OCT",
        "pm",
        "年",
        "折",
        "€",
        "D",
        "٣",
        "²",
        "\x00",
        "\n",
    ],
]
NEAR_MISSES = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=9).map("".join),
    st.from_regex(
        r" ?[-+]?[0-9]{1,5}[-/.][0-9]{1,2}[-/.][0-9]{1,4}([T ][0-9]{1,2}:[0-9]{2}(:[0-9]{2})?( PM|Z)?)?", fullmatch=True
    ),
    st.text(max_size=12),
)


@settings(max_examples=40)
@given(st.lists(NEAR_MISSES, min_size=10, max_size=30))
def test_any_text_gives_a_value_or_a_reason_and_the_fast_paths_agree(texts):
    for parser in set(PARSERS.values()):
        for convention in parsers.CONVENTIONS.get(parser.choice, [None]):
            values, _ = Column(parser, convention).read(pl.Series(texts), pl.int_range(len(texts), eager=True))
            for text, value in zip(texts, values, strict=True):
                expected = None
                with suppress(Unreadable):
                    expected = parser.parse(text, convention)
                assert value == expected, text
