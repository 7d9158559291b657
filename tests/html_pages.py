"""An HTML page as its reader meets it: words, pictures, and what the browser would fetch."""

import re
from base64 import b64decode
from html.parser import HTMLParser

import pandas as pd

_UNSEEN = {"head", "style", "script"}
_CELLS = {"td", "th"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self._tables = html, []
        self.pictures = []
        """Each one's alternative text."""
        self.addresses = re.findall(r"url\(([^)]*)\)", html)
        self._words, self._open = [], set()
        self.feed(html)
        self.close()

    @property
    def text(self):
        return " ".join("".join(self._words).split())

    @property
    def fetched(self):
        """The addresses outside the page."""
        return [address for address in self.addresses if not address.startswith(("data:", "#"))]

    @property
    def everything(self):
        """All that the file discloses: its source, and the words in its figures."""
        drawn = (b64decode(a.split(",")[1]).decode() for a in self.addresses if "svg+xml" in a)
        words = (word for svg in drawn for word in re.findall(r">([^<]+)<", svg))
        return " ".join([re.sub(r'"data:[^"]*"', "", self.html), *words])

    def table(self, first_heading):
        headings, *rows = next(rows for rows in self._tables if rows[0][0] == first_heading)
        return pd.DataFrame(rows, columns=headings)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        self._open.add(tag)
        self.addresses += [named[name] for name in ("src", "href") if name in named]
        if tag == "table":
            self._tables.append([])
        if tag == "tr":
            self._tables[-1].append([])
        if tag in _CELLS:
            self._tables[-1][-1].append("")
        if tag == "img":
            self.pictures.append(named["alt"])

    def handle_endtag(self, tag):
        self._open.discard(tag)
        if tag in _CELLS:
            self._words.append(" ")

    def handle_data(self, data):
        if self._open.isdisjoint(_UNSEEN):
            self._words.append(data)
        if self._open & _CELLS:
            self._tables[-1][-1][-1] += data
