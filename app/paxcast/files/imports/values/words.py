"""Names, ids, cabins, statuses and currencies."""

import re
import string
import unicodedata
from collections.abc import Mapping

from paxcast.data.sales.series import fold
from paxcast.data.validation import TEXT_LENGTH
from paxcast.files.exports.files import FORMULA
from paxcast.files.imports.formats.blocks import NESTED


class Unreadable(Exception):
    """Why a value is refused, as the end of a sentence that starts with it."""


# Case matters here: NAN and NIL are airports.
_EMPTY = r"NULL null (null) \N N/A n/a #N/A NaN nan None <NA> - -- — –"
_NOBODY = "NA NONE none GUEST Guest guest UNKNOWN Unknown unknown 无 散客 非会员"
PLACEHOLDERS = set(_EMPTY.split())
NO_ID = PLACEHOLDERS | set(_NOBODY.split())
FLAGS = {
    **dict.fromkeys(["1", "1.0", "y", "yes", "t", "true", "x", "ja", "wahr", "oui", "是"], True),
    **dict.fromkeys(["0", "0.0", "n", "no", "f", "false", "nein", "falsch", "non", "否"], False),
}
_NO_VALUE = {placeholder.casefold() for placeholder in NO_ID} | {"nat", "n.a.", "#nv", "k.a.", "未知", "/", "."}

_HALF_WIDTH = {ord(letter) + 0xFEE0: letter for letter in string.ascii_letters + string.digits}
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_KEPT_AS_TEXT = re.compile(rf"""="(.*)"|['`](\d+)|'({FORMULA}.*)|(\d+)\.0""")  # the last was held as a float

_CABINS = {
    "first": "first, 1st, 1, première, premiere, 1ère, 1re, erste, prima, primera, 头等, 一等, 优选一等, 特等, 一等卧, "
    "软卧, 高级软卧, 软座, 动卧",
    "business": "business, biz, affaires, 公务, 商务",
    "premium economy": "premium economy, premium eco, economy premium, 超级经济, 高端经济, 豪华经济, 优选经济",
    "economy": "economy, eco, econ, coach, main, basic economy, standard, tourist, turista, économique, second, 2nd, "
    "2, seconde, 2nde, 2de, 2e, 2ème, zweite, seconda, segunda, 经济, 二等, 二等卧, 二等包, 硬座, 硬卧, 无座",
}
_CABIN_BY_WORD = {word: cabin for cabin, words in _CABINS.items() for word in words.split(", ")}
CABINS = tuple(_CABINS)

# Single letters are IATA's coupon codes, and pairs of letters the segment codes of a GDS.
_STATUSES = {
    "travelled": """f b c l hk kk kl rr tk ok ckin lftd tktt cnf travelled traveled flown used usedflown okay ticketed
        issued sold sale booked confirmed checkedin checkout checkedout boarded lifted completed complete departed paid
        active valid normal purchase purchased ticket gebucht bestätigt genutzt gültig confirmé 售票 购票 出票 销售
        已订座 正常 有效 已售 已出票 已支付 已使用 已乘机 已乘车 已值机 已登机 已检票 已进站 已出站 已成行 已完成
        改签票 变更到站票""",
    # Holds a seat, and is a trip only while its date is still to come.
    "open": "o a i p open openforuse unused arpt airportcontrol irregularoperations printed 未使用",
    # Holds no seat, but may yet.
    "unsold": "s u hl wl uc un suspended unavailable waitlisted waitlist waitinglist warteliste 候补 挂起",
    "refunded": """r v e g x z hx xx rfnd exch cxl canx canc refunded refund void voided cancelled canceled cancel
        exchanged printexchange reissued closed returned storniert erstattet annulé remboursé 退票 已退 已退票 已退款
        作废 已作废 废票 取消 已取消 已改签 已换开 已变更到站""",
    # Holds a seat to the end, but makes no trip.
    "no-show": "noshow ns 误机 未乘机 未乘车",
}
_STATUS_BY_WORD = {word: status for status, words in _STATUSES.items() for word in words.split()}

_DOLLARS = "USD AUD BRL CAD HKD MXN NZD SGD TWD ARS CLP COP"
_CODES = f"""{_DOLLARS} AED BHD CHF CNY CZK DKK EGP EUR GBP HUF IDR ILS INR JPY KES KRW KWD MAD MOP MYR NGN NOK OMR
    PHP PKR PLN QAR RON RUB SAR SEK THB TRY UAH VND ZAR"""
_CURRENCIES = {
    **{code: code for code in _CODES.split()},
    **dict.fromkeys(["元", "RMB", "人民币", "CN¥"], "CNY"),
    **dict.fromkeys(["€", "EURO", "欧元"], "EUR"),
    "$": _DOLLARS,
    "US$": "USD",
    "美元": "USD",
    "HK$": "HKD",
    "A$": "AUD",
    "C$": "CAD",
    "S$": "SGD",
    "R$": "BRL",
    "¥": "CNY JPY",
    "円": "JPY",
    "£": "GBP",
    "₹": "INR",
    "RS": "INR PKR",
    "₩": "KRW",
    "₽": "RUB",
    "₺": "TRY",
    "฿": "THB",
    "KR": "DKK NOK SEK",
    "FR": "CHF",
    "ZŁ": "PLN",
    "KČ": "CZK",
    "FT": "HUF",
    "RM": "MYR",
}


def name(text: str) -> str | None:
    """A text as it was meant: without padding, control characters, or the tricks that keep digits text in Excel."""
    text = _tidy(unicodedata.normalize("NFC", text).translate(_HALF_WIDTH))
    while len(text) < 10 * TEXT_LENGTH and (found := _KEPT_AS_TEXT.fullmatch(text)):
        text = next(filter(None, found.groups()), "").strip()
    if text == NESTED or re.fullmatch(r"#(?:REF!|VALUE!|NUM!|NULL!|NAME\?|DIV/0!|##+)", text):
        raise Unreadable("is not a plain value")
    return None if not text or text in PLACEHOLDERS else text


def identifier(text: str) -> str | None:
    found = name(text)
    if found and re.fullmatch(r"\d+(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+", found):
        raise Unreadable(
            "is an id that a spreadsheet has rounded, which would merge different people or tickets; "
            "export the column again as text"
        )
    if found and "***" in found:
        raise Unreadable("is a masked id, which would merge different people or tickets; export it whole or hashed")
    return None if found in NO_ID else found


def figure(text: str) -> str | None:
    """The text of a number, date or code in plain ASCII forms, or None if it says that there is none."""
    if len(text := text.strip()) > TEXT_LENGTH:
        raise Unreadable("is too long")
    text = _tidy(unicodedata.normalize("NFKC", text)).removeprefix("'")
    text = text[2:-1] if text.startswith('="') and text.endswith('"') else text
    return None if not text or text.casefold() in _NO_VALUE else text


def cabin(text: str, letters: Mapping[str, str]) -> str | None:
    """One of `CABINS`. A booking letter that the user has not mapped stays as written: each carrier has its own."""
    if (written := name(text)) is None:
        return None
    written = letters.get(fold(written), written)
    word = re.sub(
        r"\.? ?\b(?:class|classe|clase|klasse|kl|cabin)\b\.?|\.$", "", fold(written).replace("_", " ").replace("-", " ")
    ).strip()
    if fold(written).isdigit():
        return written
    return _CABIN_BY_WORD.get(word) or _CABIN_BY_WORD.get(word.rstrip("座舱"), written)


def status(text: str, statuses: Mapping[str, str]) -> str:
    word = re.sub(r"[\W_]", "", fold(statuses.get(fold(text), text)))
    if word not in _STATUS_BY_WORD:
        raise Unreadable("is not a known status of a ticket")
    return _STATUS_BY_WORD[word]


def flag(text: str) -> bool:
    if text.casefold() not in FLAGS:
        raise Unreadable("is neither yes nor no")
    return FLAGS[text.casefold()]


def is_closed(text: str) -> bool:
    return text.casefold() == "closed" or (text.casefold() != "open" and flag(text))


def currency(text: str) -> str:
    """Its ISO code, where the text allows only one."""
    codes = currencies_named(text)
    if not codes and not re.fullmatch("[A-Za-z]{3}", text):
        raise Unreadable("is not a currency")
    return min(codes) if len(codes) == 1 else text.upper()


def currencies_named(sign: str) -> set[str]:
    """The currencies that a sign or a code can stand for; none if it is not known."""
    return set(_CURRENCIES.get(sign.upper().rstrip("."), "").split())


def _tidy(text: str) -> str:
    return _SPACE.sub(" ", _INVISIBLE.sub("", text)).strip()
