"""The rows of a table that are not data: blank ones, and in a report also totals, remarks and repeated headers."""

import re

import polars as pl

from paxcast.files.imports.findings import Findings
from paxcast.files.imports.formats.blocks import Block
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.values import dates, parsers

_TOTAL = re.compile(r"(?i)\b(?:(?:sub|grand ?)?totals?|totale|totaal|sum|summe|gesamt\w*|average)\b|[合总小共]计|汇总")
_REMARK = re.compile(r"^[#(*\x1a]|^//|[:：]|[^\W\d] +\w|\d +[^\W\d]|[\u4e00-\u9fff]{4}|^(?i:end|eof)$")
_RULE = re.compile(r"[-=_+*:|` ]+")


def remove(
    rows: pl.DataFrame, dated: pl.Expr, texts: pl.Series, block: Block, layout: Layout, findings: Findings
) -> pl.DataFrame:
    """Only rows with no date in `dated`, whose distinct values are `texts`, need a closer look."""
    days = texts.to_frame("text").with_columns(day=parsers.without_clock(pl.col("text"))).drop_nulls()
    others = [day for day in days["day"].unique() if not dates.is_day(day[:100])]
    if not others and not texts.has_nulls():
        return rows
    cells, undated = pl.exclude("row"), days.filter(pl.col("day").is_in(others))["text"].implode()
    suspects = rows.filter(dated.is_in(undated).fill_null(True))
    suspects = suspects.with_columns(cells.str.strip_chars(" \t\xa0\u3000\ufeff").replace("", None))
    is_blank = pl.all_horizontal(cells.is_null())
    blank, dropped, used = suspects.filter(is_blank)["row"].implode(), [], layout.used
    if block.is_report:
        for *texts_of_row, row in suspects.remove(is_blank).select(cells, "row").iter_rows():
            if not any(texts_of_row[at] for at in used) or _is_non_data(texts_of_row, block.header):
                dropped.append(row)
    findings.ignore(len(dropped), "totals, remarks and repeated headers")
    return rows.filter(~pl.col("row").is_in(blank) & ~pl.col("row").is_in(dropped))


def _is_non_data(cells: list[str | None], header: tuple[str, ...]) -> bool:
    filled = [cell for cell in cells if cell]
    if len(filled) > 1 and all(cell == name for cell, name in zip(cells, header, strict=True) if cell):
        return True
    if all(_RULE.fullmatch(cell) for cell in filled) or any(_TOTAL.search(cell[:200]) for cell in filled[:3]):
        return True
    is_remark = filled[0].startswith("#") or (len(filled) == 1 and _REMARK.search(filled[0][:200]))
    return bool(is_remark) and not any(dates.is_day(cell[:100]) for cell in filled)
