"""Errors in an analyst's words: a setting is called by its label, and a command by the page that does it."""

from paxcast_models.errors import PaxcastError, Remedy

LABELS = {
    "map": "Column names",
    "set": "Values for every row",
    "cabin": "Booking letters",
    "status": "Status words",
    "date_order": "Order of dates",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "sheet": "Sheet",
    "extract_date": "A log’s last day",
    "skip_bad_rows": "Skip faulty rows",
    "replace": "Accept a log that looks partial",
    "window_days": "Window in days",
}
PAGES = {"import": "Data", "train": "Models", "models": "Models", "backtest": "Accuracy"}


def explained(error: PaxcastError) -> str:
    return error.worded(advice)


def advice(remedy: Remedy) -> str:
    if remedy.option:
        label = LABELS.get(remedy.option, remedy.option.replace("_", " ").capitalize())
        return (
            f"{remedy.advice}: set “{label}” to {remedy.value}."
            if remedy.value
            else f"{remedy.advice}: tick “{label}”."
        )
    if remedy.command and (page := PAGES.get(remedy.command.split()[0])):
        return f"{remedy.advice}, on the {page} page."
    return f"{remedy.advice}."
