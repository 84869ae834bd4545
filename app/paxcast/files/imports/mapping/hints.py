"""What an unknown column's name hints at. Each is a pattern for `headers.says`, which only ever leads to a question."""

from paxcast.files.imports.mapping.headers import says

SERIES = {
    "service": r"(?<!of )\b(?:train|flight|flt|line|linie|ligne|service|zug)"
    r"(?: ?(?:no|nr|nbr|num|id|code|ref|key|name)|$)|车次|航班号|线路",
    "route": r"\b(?:route|direction|richtung|corridor|sens)\b|方向",
    "destination": r"\b(?:dest|arr|alight|to\b|end\b|ziel|ankunft)|到",
    "origin": r"\b(?:orig|board|from\b|dep\w* (?:st|air|port|city)|start)|发站",
    "cabin": r"\b(?:cabin|class|klasse|classe)\b|舱|席",
}
CANCELLATION = (
    r"^(?!.*(?:able|fee|policy|penalty|rule|reason|previous|费))"
    r".*(?:cancel|cxl|refund|void|annul|storn|退票|取消|售退)"
)
STATUS = (
    r"^(?!.*(?:tier|member|loyal|elite|marital|date|time|会员))"
    r".*(?:status|\bsts\b|statut|transaction ?type|状态|交易类型)"
    r"|^(?:is )?(?:active|valid|live|confirmed|flown|travell?ed|used)$"
)
PERSON = (
    r"^(?!.*(?:name|tier|level|type|status|date|since|points|miles|balance))"
    r".*(?:loyal|member|reward|\bff[pn]?\b|frequent|fqtv|bonus|kunde|会员|常旅客)"
)
COUNT = (
    r"adults|party|demand|\bqty\b|quantity|volume|\bcount\b|\bcnt\b|\bsold\b|^cum|^(?:num|no of|number of) "
    r"|人数|张数|售票量|销量"
)
TRAVELLERS = r"\b(?:adults?|adt|child|children|chd|kids|youths?|seniors?|students?|erwachsene|kinder)\b|成人|儿童"
CARRIER = r"carrier|airline|operator|\b(?:cxr|toc)\b|航空公司|航司|承运人"
WEEKDAYS = r"\b(?:runs?|running|days|operat(?:es|ing|ion)|freq\w*)\b"
TRANSACTION = r"transaction|\b(?:txn|trnc)\b|交易类型|售退"
BOOKING = r"ticket|tkt|\bdoc|pnr|locator|\border|^booking(?: ref| id| n|$)|reservation (?:id|n)|票号|订单"
ANY_DATE = "^(?:date|datum|fecha|日期)$"
OTHER_DATE = r"arriv|return|birth|issue|ticket|pa[iy]|load|updat|extract|export|creat|status|到达"

DESCRIPTION = (
    r"\b(?:notes?|remarks?|comments?|memo|text|desc\w*|bemerkung\w*|kommentar|source|system|file|batch|dataset|user"
    r"|analyst|by|currency|ccy|unit|weekday|dow|day|month|week|year|quarter|season|holiday|event|weather|aircraft"
    r"|equipment|fleet|carrier|airline|channel|agen\w+|pay\w+|country|nationality|gender|sex|title|meal|room|e ?mail"
    r"|phone|ref|reference|pnr|locator|status|reason|(?:pax|passenger|customer|first|last|full) (?:name|type))\b"
    r"|^(?:name|surname)$|备注|说明|来源|渠道|姓名|性别|星期|机型"
)
"""It describes a row, whatever its values look like."""

_OTHER_NUMBER = (
    r"\b(?:id|key|no|nr|nbr|num|number|code|seq|index|row|unnamed|age|birth|born|seat|coach|car|platform|gate|zip|km"
    r"|miles|distance|duration|minutes|hour|time|days|lead|nights|price|fare|amount|amt|paid|revenue|cost|tax\w*|fees?"
    r"|rate|adr|discount|percent|factor|points|bags?|weight|previous|changes|requests|tier|level|coupon|leg|version"
    r"|cancel\w*|shows?|eur|usd)\b|号|年龄|价|金额|里程|^$"
)


def may_count_seats(name: str) -> bool:
    return says(name, COUNT) or not (says(name, DESCRIPTION) or says(name, _OTHER_NUMBER))
