"""The document model. A result describes itself once, and the terminal, Markdown and HTML each print that."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

Style: TypeAlias = Literal["", "headline", "heading", "note", "item", "good", "bad"]
LIST_STYLES = ("item", "good", "bad")


class Detail(NamedTuple):
    """How much a document shows."""

    rows: int | None = 30  # of a listing; None for all of it
    worst: int = 0
    extras: frozenset[str] = frozenset()  # the names of the output flags that were given, such as "per_image"
    with_pictures: bool = False  # for the HTML report, which also has room for more
    pictures: float | None = None  # how many the report holds, if not as many as its budget allows
    sources: tuple[tuple[str, str], ...] = ()  # the role and the name of each input
    workers: int | None = None

    @property
    def class_rows(self) -> int | None:
        return None if self.with_pictures else 200


class Line(NamedTuple):
    text: str
    style: Style = ""
    link: str = ""  # the view of a page's images that it leads to


class Column(NamedTuple):
    title: str
    texts: Sequence[str]
    is_text: bool = False  # aligned left
    values: Sequence[float | None] | None = None  # what a page sorts by, if not by the texts
    bar: float | None = None  # a page draws the values as bars, and this is the value of a full one
    links: Sequence[str] = ()  # as a line's, for each row


class Table(NamedTuple):
    columns: Sequence[Column]

    @staticmethod
    def of_rows(headers: Sequence[str], align: str, rows: Sequence[Sequence[str]]) -> "Table":
        """`align` has l or r for each column."""
        return Table([Column(title, [row[n] for row in rows], align[n] == "l") for n, title in enumerate(headers)])

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.texts for column in self.columns), strict=True))


class Figures(NamedTuple):
    """Named numbers. In text they are listed one below the other, or `across` side by side."""

    entries: Sequence[tuple[str, str]]
    across: int | None = None

    def as_tables(self) -> list[Table]:
        if self.across is None:
            return [Table.of_rows(["figure", "score"], "lr", self.entries)]
        rows = [self.entries[start : start + self.across] for start in range(0, len(self.entries), self.across)]
        return [Table([Column(name, [text]) for name, text in row]) for row in rows]


class Chart:
    """A block that only a page can show. The macro with its class's name in templates/blocks.html draws it."""


Block: TypeAlias = Line | Table | Figures | Chart


class Section(NamedTuple):
    key: str  # its id in a page
    title: str
    blocks: Sequence[Block]
    title_in_text: bool = True
    is_narrow: bool = False  # a page may put two such side by side


class Document(NamedTuple):
    headline: str
    lead: Sequence[Line] = ()
    sections: Sequence[Section] = ()
    verdict: Section | None = None  # it goes where the eye lands: last in a terminal, and first on a page

    def as_text(self, verdict_first: bool) -> list[Line | Table]:
        sections = list(self.sections)
        if self.verdict:
            sections = (
                [self.verdict, Section("", "Scores", []), *sections] if verdict_first else [*sections, self.verdict]
            )
        blocks: list[Line | Table] = [Line(self.headline, "headline"), *self.lead]
        for section in sections:
            if section.title and section.title_in_text:
                blocks.append(Line(section.title, "heading"))
            for block in section.blocks:
                if isinstance(block, Figures):
                    blocks += block.as_tables()
                elif not isinstance(block, Chart):
                    blocks.append(block)
        return blocks


def score(value: object, signed: bool = False) -> str:
    if not isinstance(value, int | float):
        return "n/a"
    return f"{value:+.4f}" if signed else f"{value:.4f}"


def span(interval: object, signed: bool = False) -> str:
    return f"{score(interval[0], signed)} to {score(interval[1], signed)}" if isinstance(interval, list) else "n/a"


def share(fraction: float) -> str:
    return "under 0.1%" if fraction < 0.001 else f"{fraction:.{0 if 0.1 <= fraction < 0.995 else 1}%}"


def text_column(title: str, texts: Iterable[str | None], links: Iterable[str] = ()) -> Column:
    return Column(title, [text or "" for text in texts], is_text=True, links=list(links))


def class_column(shown: Sequence[Any], classes: Sequence[Any]) -> Column:
    """The names of some of a result's `classes`, each with a link to its images."""
    positions = {id(each): n for n, each in enumerate(classes)}
    links = (f"class={positions[id(each)]}" if id(each) in positions else "" for each in shown)
    return text_column("class", (each.name for each in shown), links)


def count_column(title: str, counts: Sequence[int], bar: float | None = None) -> Column:
    return Column(title, [f"{count:,}" for count in counts], values=counts, bar=bar)


def score_column(title: str, values: Sequence[Any], signed: bool = False, bar: float | None = None) -> Column:
    return Column(title, [score(value, signed) for value in values], values=values, bar=bar)


def span_column(title: str, intervals: Sequence[Any], signed: bool = False) -> Column:
    lows = [each[0] if each else None for each in intervals]
    return Column(title, [span(each, signed) for each in intervals], values=lows)


def cut_short(shown: int, total: int, what: str, how: str = "--format csv, --json or -o FILE") -> list[Line]:
    """A note, if a listing does not show everything."""
    if shown >= total:
        return []
    return [Line(f"Showing {shown:,} of {total:,} {what}. For all of them, use {how}.", "note")]
