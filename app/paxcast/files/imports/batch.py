"""One block of a file on its way from cells to values. An importer says which fields to read and check."""

from collections.abc import Callable
from itertools import compress

import polars as pl

from paxcast.data.sales.series import fold
from paxcast.data.validation import RowType
from paxcast.files.imports import non_data
from paxcast.files.imports.findings import Findings
from paxcast.files.imports.formats.blocks import Block, as_text
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.values import words, zones
from paxcast.files.imports.values.columns import Column
from paxcast.files.imports.values.dates import from_1904
from paxcast.files.imports.wording import quoted

_ROUTE = r"^(?:(.+?)\s*(?: - | to |->|=>|[→–—至])\s*(.+)|([^-/_]+?)\s*[-/_]\s*([^-/_]+)|([A-Z]{3}) ?([A-Z]{3}))$"
_FAULT = pl.Schema({"row": pl.Int64, "column": pl.String, "value": pl.String, "reason": pl.String})


class Batch:
    """`frame` has the block's cells, by position, and gains a column for each field that is read."""

    def __init__(self, block: Block, layout: Layout, column: Callable[[str, str], Column], findings: Findings) -> None:
        self.frame, self.layout, self._column, self._findings = block.cells, layout, column, findings
        if not block.is_report:
            self.frame = self.frame.select("row", *(as_text(self.frame[str(at)]) for at in layout.used))
        self._faults, self._counts_from_1904 = [_FAULT.to_frame()], block.counts_from_1904
        self._texts = {name: pl.lit(value) for name, value in layout.constants.items()}
        self._texts |= {name: pl.col(str(position)) for name, position in layout.positions.items()}
        joins = {"weekdays": _joined_week, "seats": _added_up}
        self._texts |= {name: joins.get(name, _joined_date)(parts) for name, parts in layout.split_fields.items()}
        self._sources: dict[str, str] = {}  # of the fields that come from another's column
        self._labels = {name: pl.lit(layout.column(name)) for name in self._texts}
        reason = "has more cells than the header, or another separator; a value that holds the separator needs quotes"
        self._faults += [pl.DataFrame([(row, "(all)", None, reason) for row in block.ragged], _FAULT, orient="row")]
        self.frame = self.frame.filter(~pl.col("row").is_in(list(block.ragged))) if block.ragged else self.frame
        dated = [
            name for name in ("departure_date", "as_of") if name in layout.positions or name in layout.split_fields
        ]
        dates = self._texts[dated[0]] if dated else pl.col(str(min(layout.used)))
        departures = self.frame.select(dates.unique()).to_series()
        self.frame = non_data.remove(self.frame, dates, departures, block, layout, findings)
        zones.refuse_shifted_dates(departures.drop_nulls())
        if zones.has_utc_times(departures) and zones.UTC_NOTE not in findings.notes:
            findings.notes.append(zones.UTC_NOTE)
        findings.rows += self.frame.height + len(block.ragged)

    def has(self, field: str) -> bool:
        return field in self._texts

    def read(self, field: str, parser: str = "", *, source: str = "", excused: pl.Expr | None = None) -> None:
        """Add `field`, from its own column or that of `source`. An unreadable value is a fault unless `excused`."""
        source = source or field
        column = self._column(parser or self.layout.parsers.get(source, field), source)
        if not self.has(source):
            self.frame = self.frame.with_columns(pl.lit(None, column.parser.dtype).alias(field))
            return
        is_date = column.parser.choice == "date_order" or field == "birth_year"
        cells = from_1904(self._texts[source]) if is_date and self._counts_from_1904 else self._texts[source]
        values, reasons = column.read(self.frame.with_columns(text=cells)["text"], self.frame["row"])
        self.frame = self.frame.with_columns(values.alias(field))
        self._sources[field] = source
        if reasons is not None:
            faulty = self.frame.with_columns(reason=reasons).drop_nulls("reason")
            faulty = faulty if excused is None else faulty.filter(~excused)
            self._add_faults(faulty, source, pl.col("reason"))
            self._findings.advise(column.parser.remedy if faulty.height else None)
        if source in self.layout.constants and source in self.layout.positions:
            self._compare_with_constant(field, source, column)

    def derive(self, field: str, source: str, values: pl.Expr) -> None:
        """Add a field that is worked out from `source`, whose cell a fault in it then names."""
        self.frame, self._sources[field] = self.frame.with_columns(values.alias(field)), source

    def read_service(self) -> None:
        """Add `service`, with its carrier before it and its time after it where the user has mapped those."""
        self.read("service")
        service, carrier = pl.col("service"), pl.col("carrier")
        if self.has("carrier"):
            self.read("carrier")
            prefix = pl.when(~service.str.starts_with(carrier).fill_null(False)).then(carrier)
            self.frame = self.frame.with_columns(service=_joined_name(prefix, service, ""))
        if self.has("departure_time"):
            self.read("departure_time")
            clock = pl.col("departure_time").dt.to_string("%H:%M")
            self.frame = self.frame.with_columns(service=_joined_name(service, clock, " "))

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
        for end in {"origin", "destination"}.intersection(self.layout.constants):
            self._compare_with_constant(end, "route", self._column(end, end))

    def read_status(self, excused: pl.Expr | None = None) -> None:
        """Add `status`, and `refunded`: true where a flag, a date or the status says so."""
        self.read("status", excused=excused)
        self.read("refunded", excused=excused)
        is_flagged = pl.col("refunded") & (not self.layout.has_status_dates)
        self.frame = self.frame.with_columns(refunded=(is_flagged | (pl.col("status") == "refunded")).fill_null(False))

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

    def validate(self, row_type: RowType, excused: pl.Expr | None = None) -> None:
        """Fault the rows that break a rule of the stored data. Where they are `excused`, drop the value instead."""
        rules = row_type.rules([name for name in self.frame.columns if self.frame[name].count()])
        is_broken = (
            self.frame.lazy().select(rule.broken.any().alias(str(at)) for at, rule in enumerate(rules)).collect()
        )
        for rule in compress(rules, map(pl.Series.item, is_broken)):
            self.reject(rule.broken if excused is None else rule.broken & ~excused, rule.field, rule.reason)
            self.frame = self.frame.with_columns(pl.when(~rule.broken.fill_null(False)).then(rule.field))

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
        field = self._sources.get(field, field)
        value, label = self._texts.get(field, pl.lit(None)), self._labels.get(field, pl.lit(field))
        self._faults.append(rows.with_columns(column=label, value=value, reason=reason).select(*_FAULT).cast(_FAULT))

    def _compare_with_constant(self, field: str, source: str, column: Column) -> None:
        """A value that is set for every row fills empty cells, and never overrules what the file says."""
        constant = self.layout.constants.get(field) or self.layout.constants[source]
        given = column.read(pl.Series([constant]), pl.Series([0]))[0]
        if given[0] is None:
            return
        others = [value for value in self.frame[field].drop_nulls().unique() if fold(str(value)) != fold(str(given[0]))]
        if others:
            self.reject(pl.col(field).is_in(others), source, f"is not {quoted(constant)}, which was set for every row")
            self._findings.advise(
                self.layout.remedy("To overrule the file, leave its column out", self.layout.positions[source])
            )
        self.frame = self.frame.with_columns(pl.col(field).fill_null(given[0]))


def _joined_name(first: pl.Expr, second: pl.Expr, separator: str) -> pl.Expr:
    return pl.coalesce(first + separator + second, first, second)


def _added_up(parts: list[int]) -> pl.Expr:
    """Such as adults and children. A cell that is no number stands for the sum, to be reported."""
    cells = [pl.col(str(at)).str.strip_chars().replace(["", *words.PLACEHOLDERS], None) for at in parts]
    counts = [cell.str.replace(r"[.,]0$", "").cast(pl.Int32, strict=False) for cell in cells]
    odd = (pl.when(count.is_null()).then("+ " + cell) for cell, count in zip(cells, counts, strict=True))
    return pl.coalesce(*odd, pl.sum_horizontal(counts).cast(pl.String))


def _joined_week(days: list[int]) -> pl.Expr:
    marks = {word: str(int(is_set)) for word, is_set in words.FLAGS.items()} | {"": "0"}
    return pl.concat_str(
        pl.col(str(at)).str.strip_chars().str.to_lowercase().replace(marks).fill_null("0") for at in days
    )


def _joined_date(parts: list[int]) -> pl.Expr:
    year, month, day = (pl.col(str(at)).str.strip_chars(" 年月日").str.replace(r"[.,]0+$", "") for at in parts)
    return pl.when(year.str.len_chars() == 2).then("20" + year).otherwise(year) + "-" + month + "-" + day
