"""A page as its reader meets it: its words, links, charts and forms."""

import html
import re
from html.parser import HTMLParser


def text(answer, status=200):
    assert answer.headers["content-type"] == "text/html; charset=utf-8"
    assert "<i x=" not in answer.text  # the tests put this in names
    main = re.search("<header.*</main>", answer.text, flags=re.DOTALL)[0]
    words = " ".join(html.unescape(re.sub(r"<.*?>", " ", main, flags=re.DOTALL)).split())
    assert answer.status_code == status, words
    return words


def link(answer, path):
    return html.unescape(re.search(rf'href="({re.escape(path)}[^"]*)"', answer.text)[1])


def readouts(answer):
    """What the charts say to the pointer."""
    return [html.unescape(found).split("\n") for found in re.findall(r'data-readout="([^"]*)"', answer.text)]


def complaints(answer):
    """The messages of a refusal, by field."""
    found = re.findall(r'data-field="(.*?)">\s*<p class="lines">(?:<b.*?</b>)?(.*?)</p>', answer.text, flags=re.DOTALL)
    return {field: html.unescape(message) for field, message in found}


class Forms(HTMLParser):
    """`buttons` are each button's attributes, with its `text` and its `form`, whose `fields` are as first shown."""

    def __init__(self, answer):
        super().__init__()
        self.forms, self.buttons, self.button = {}, [], None
        self.feed(answer.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.form = given.get("id", len(self.forms))
            self.forms[self.form] = given | {"fields": {}}
        elif tag == "button":
            self.button = {"text": "", "form": getattr(self, "form", None)} | given
            self.buttons.append(self.button)
        elif tag == "select":
            self.select = given["name"]
        elif tag == "option" and "selected" in given:
            self.add(self.select, given["value"])
        elif tag == "input" and "value" in given and (given.get("type") != "checkbox" or "checked" in given):
            self.add(given["name"], given["value"])

    def add(self, name, value):
        self.forms[self.form]["fields"].setdefault(name, []).append(value)

    def handle_data(self, data):
        if self.button:
            self.button["text"] += data

    def handle_endtag(self, tag):
        self.button = None if tag == "button" else self.button
