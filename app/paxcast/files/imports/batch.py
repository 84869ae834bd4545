"""One block of a file on its way from cells to values. An importer says which fields to read and check."""

import re
from collections.abc import Callable

import polars as pl

from paxcast.files.imports.findings import Findings
from paxcast.files.imports.formats.blocks import Block, as_text
from paxcast.files.imports.layout import Layout
from paxcast.files.imports.values import dates, parsers, zones
from paxcast.files.imports.values.columns import Column

_TOTAL = re.compile(r"(?i)\b(?:(?:sub|grand ?)?totals?|totale|totaal|sum|summe|gesamt\w*|average)\b|[合总小共]计|汇总")
_REMARK = re.compile(r"^[#(*\x1a]|^//|[:：]|[^\W\d] +\w|\d +[^\W\d]|[\u4e00-\u9fff]{4}|^(?i:end|eof)$")
_RULE = re.compile(r"[-=_+*:|` ]+")
_ROUTE = r"^(?:(.+?)\s*(?: - | to |->|=>|[→–—至])\s*(.+)|([^-/_]+?)\s*[-/_]\s*([^-/_]+)|([A-Z]{3}) ?([A-Z]{3}))$"
_FAULT = pl.Schema({"row": pl.Int64, "column": pl.String, "value": pl.String, "reason": pl.String})


class Batch:
    """`frame` has the block's cells, by position, and gains a column for each field that is read."""

    def __init__(self, block: Block, layout: Layout, column: Callable[[str, str], Column], findings: Findings) -> None:
        self.frame, self.layout, self._column, self._findings = block.cells, layout, column, findings
        if not block.is_report:
            self.frame = self.frame.select("row", *(as_text(self.frame[str(at)]) for at in layout.used))
        self._faults = [_FAULT.to_frame()]
        self._texts = {name: pl.col(str(position)) for name, position in layout.positions.items()}
        self._texts |= {name: pl.lit(value) for name, value in layout.constants.items()}
        self._labels = {name: pl.lit(layout.column(name)) for name in self._texts}
        reason = "has more cells than the header, or another separator; a value that holds the separator needs quotes"
        self._faults += [pl.DataFrame([(row, "(all)", None, reason) for row in block.ragged], _FAULT, orient="row")]
        self.frame = self.frame.filter(~pl.col("row").is_in(list(block.ragged))) if block.ragged else self.frame
        dated = str(layout.positions.get("departure_date", min(layout.used)))
        departures = self.frame[dated].unique()
        self._drop_non_data(block, departures)
        zones.refuse_shifted_dates(departures.drop_nulls())
        if zones.has_utc_times(departures) and zones.UTC_NOTE not in findings.notes:
            findings.notes.append(zones.UTC_NOTE)
        findings.rows += self.frame.height + len(block.ragged)

    def has(self, field: str) -> bool:
        return field in self._texts

    def read(self, field: str, parser: str = "", *, source: str = "", excused: pl.Expr | None = None) -> None:
        """Add `field`, from its own column or that of `source`. An unreadable value is a fault unless `excused`."""
        source = source or field
        column = self._column(parser or field, source)
        if not self.has(source):
            self.frame = self.frame.with_columns(pl.lit(None, column.parser.dtype).alias(field))
            return
        text = self.frame.with_columns(text=self._texts[source])["text"]
        values, reasons = column.read(text, self.frame["row"])
        self.frame = self.frame.with_columns(values.alias(field))
        if reasons is not None:
            self._findings.advise(column.parser.remedy)
            faulty = self.frame.with_columns(reason=reasons).drop_nulls("reason")
            self._add_faults(faulty if excused is None else faulty.filter(~excused), source, pl.col("reason"))

    def read_route(self) -> None:
        """Add `origin` and `destination`, which a file may give as one: PEK-SHA. Any other route is the origin."""
        if not self.has("route"):
            self.read("origin")
            self.read("destination")
            return
        self.read("route")
        ends = pl.col("route").str.extract_groups(_ROUTE).struct
        routes = self.frame.select(pl.col("route").unique()).with_columns(
            origin=pl.coalesce(ends[0], ends[2], ends[4], "route"), destination=pl.coalesce(ends[1], ends[3], ends[5])
        )
        self.frame = self.frame.join(routes, on="route", how="left", maintain_order="left")

    def read_refunds(self, statuses: list[str], excused: pl.Expr | None = None) -> None:
        """Add `refunded`: true where a flag says so, or the status is one of `statuses`."""
        self.read("status", excused=excused)
        self.read("refunded", excused=excused)
        self.frame = self.frame.with_columns((pl.col("refunded") | pl.col("status").is_in(statuses)).fill_null(False))

    def unpivot(self, fields: list[str]) -> None:
        """Turn a wide table's day columns into rows, which keep the `fields` that have been read."""
        days = self.layout.days
        long = self.frame.unpivot(
            [str(at) for at in days], index=["row", *fields], variable_name="at", value_name="cell"
        )
        self.frame = long.drop_nulls("cell")
        label = pl.col("at").replace_strict({str(at): self.layout.header[at][:100] for at in days})
        day = pl.col("at").replace_strict({str(at): name for at, name in days.items()})
        self._texts = {"cumulative_sales": pl.col("cell"), self.layout.day_field: day}
        self._labels = dict.fromkeys(self._texts, label)

    def reject(self, condition: pl.Expr, field: str, reason: str) -> None:
        """Fault the rows that meet `condition`, unless that field of theirs is faulty already."""
        self._add_faults(self.frame.filter(condition), field, pl.lit(reason))

    def require(self, field: str, unless: pl.Expr | None = None) -> None:
        if self.frame[field].has_nulls():
            missing = pl.col(field).is_null()
            self.reject(missing if unless is None else missing & ~unless, field, "has no value")

    def ignore(self, condition: pl.Expr, reason: str) -> None:
        """Leave out the sound rows that meet `condition`, and count them."""
        if self.frame.select(condition.any()).item():
            is_sound = ~pl.col("row").is_in(pl.concat(self._faults)["row"].implode())
            height, self.frame = self.frame.height, self.frame.remove(condition & is_sound)
            self._findings.ignore(height - self.frame.height, reason)

    def finish(self) -> pl.DataFrame:
        """The sound rows. The faults go to the findings."""
        faults = pl.concat(self._faults).unique(["row", "column"], keep="first", maintain_order=True)
        if faults.is_empty():
            return self.frame
        self._findings.reject(faults)
        return self.frame.join(faults, on="row", how="anti", maintain_order="left")

    def _add_faults(self, rows: pl.DataFrame, field: str, reason: pl.Expr) -> None:
        value, label = self._texts.get(field, pl.lit(None)), self._labels.get(field, pl.lit(field))
        self._faults.append(rows.with_columns(column=label, value=value, reason=reason).select(*_FAULT).cast(_FAULT))

    def _drop_non_data(self, block: Block, texts: pl.Series) -> None:
        """Drop blank rows, and in a report also totals, remarks and repeated headers: none has a date among `texts`."""
        days = texts.to_frame("text").with_columns(day=parsers.without_clock(pl.col("text"))).drop_nulls()
        others = [day for day in days["day"].unique() if not dates.is_day(day[:100])]
        undated = days.filter(pl.col("day").is_in(others))["text"].implode()
        if not others and not texts.has_nulls():
            return
        cells = pl.exclude("row")
        suspects = self.frame.filter(pl.col(texts.name).is_in(undated).fill_null(True))
        suspects = suspects.with_columns(cells.str.strip_chars(" \t\xa0\u3000\ufeff").replace("", None))
        is_blank = pl.all_horizontal(cells.is_null())
        blank, dropped = suspects.filter(is_blank)["row"].implode(), []
        if block.is_report:
            used = self.layout.used
            for *texts_of_row, row in suspects.remove(is_blank).select(cells, "row").iter_rows():
                if not any(texts_of_row[at] for at in used) or _is_non_data(texts_of_row, block.header):
                    dropped.append(row)
                    self._findings.ignore(1, "totals, remarks and repeated headers")
        self.frame = self.frame.filter(~pl.col("row").is_in(blank) & ~pl.col("row").is_in(dropped))


def _is_non_data(cells: list[str | None], header: tuple[str, ...]) -> bool:
    filled = [cell for cell in cells if cell]
    if len(filled) > 1 and all(cell == name for cell, name in zip(cells, header, strict=True) if cell):
        return True
    if all(_RULE.fullmatch(cell) for cell in filled) or any(_TOTAL.search(cell[:200]) for cell in filled[:3]):
        return True
    is_remark = filled[0].startswith("#") or (len(filled) == 1 and _REMARK.search(filled[0][:200]))
    return bool(is_remark) and not any(dates.is_day(cell[:100]) for cell in filled)
