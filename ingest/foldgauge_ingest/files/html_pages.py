"""The links and tables of a web page, whatever its layout."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

_WIDEST_SPAN = 100


@dataclass
class _Table:
    """A table being read. A cell is a list of texts, shared by all the places that it spans."""

    rows: list[list[list[str]]] = field(default_factory=list)
    cell: list[str] | None = None
    spanning: dict[int, tuple[int, list[str]]] = field(default_factory=dict)

    def add_cell(self, columns: int, rows: int) -> None:
        self.continue_spans()
        self.cell = []
        for _ in range(columns):
            self.spanning[len(self.rows[-1])] = len(self.rows) + rows, self.cell
            self.rows[-1].append(self.cell)

    def continue_spans(self) -> None:
        """Repeat the cells of earlier rows that reach down to the next places of this one."""
        while self.rows and (span := self.spanning.get(len(self.rows[-1]))):
            if span[0] <= len(self.rows):
                return
            self.rows[-1].append(span[1])


class Page(HTMLParser):
    """A parsed page: `links` has every href, `tables` the text of each cell, by table and row."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.links: list[str] = []
        self._open = [_Table()]
        self._all = list(self._open)
        self.feed(text)
        self.close()
        for table in self._all:
            table.continue_spans()
        self.tables = [
            [[" ".join("".join(cell).split()) for cell in row] for row in table.rows]
            for table in self._all
        ]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        table, given = self._open[-1], dict(attrs)
        if tag == "a" and (link := given.get("href")):
            self.links.append(link)
        elif tag == "table":
            self._open.append(_Table())
            self._all.append(self._open[-1])
        elif tag == "tr":
            table.continue_spans()
            table.rows.append([])
            table.cell = None
        elif tag in ("td", "th") and table.rows:
            table.add_cell(_span(given.get("colspan")), _span(given.get("rowspan")))
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "tr"):
            self._open[-1].cell = None
        elif tag == "table" and len(self._open) > 1:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if (cell := self._open[-1].cell) is not None:
            cell.append(data)


def _span(given: str | None) -> int:
    return max(1, min(int(given[:4]), _WIDEST_SPAN)) if given and given.isdecimal() else 1
