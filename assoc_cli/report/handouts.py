"""Pages that write a report as a document to hand out: Markdown or LaTeX."""

import io
import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from .bitmaps import Picture
from .page import Column, Maths, Page, Styled, with_style
from .pixels import RGB, marks, pixels
from .terminal import safe

WIDTH = 90  # characters in a table's row that a printed page still holds
LARGEST_MATRIX = 150  # rows or columns; TeX cannot measure a much wider one


class Handout(Page, ABC):
    """A page that gathers paragraphs of markup."""

    is_handout = True

    def __init__(self) -> None:
        super().__init__(
            Console(file=io.StringIO(), width=WIDTH, force_terminal=False, force_jupyter=False)
        )
        self.has_unicode = True
        self.paragraphs: list[str] = []

    @abstractmethod
    def document(self) -> str:
        """Return all that has been written."""

    @abstractmethod
    def _markup(self, text: str, is_bold: bool = False) -> str:
        """Escape words, or typeset `Maths`."""

    @abstractmethod
    def _display(self, formula: str) -> str:
        """Set a formula in TeX on lines of its own."""

    def line(self, *parts: str | Styled) -> None:
        if paragraph := self._sentence(parts):
            self.paragraphs.append(paragraph)

    def matrix(
        self,
        name: str,
        cells: Sequence[Sequence[str]],
        labels: tuple[Sequence[str], Sequence[str]] | None = None,
        denominator: int = 1,
    ) -> None:
        if max(len(cells), len(cells[0])) > LARGEST_MATRIX:
            self.line(f"{name} is {len(cells)}x{len(cells[0])}, too large to set on a page.")
            return
        is_symbol = isinstance(name, Maths) or len(name) == 1
        left = f"{_tex(name)} = " if name and is_symbol else ""
        factor = "" if denominator == 1 else rf"\frac{{1}}{{{denominator}}} "
        rows = " \\\\\n".join(" & ".join(map(_tex, row)) for row in cells)
        formula = f"{left}{factor}\\begin{{pmatrix}}\n{rows}\n\\end{{pmatrix}}"
        self.paragraphs.append(self._display(formula))

    def _sentence(self, parts: Iterable[str | Styled]) -> str:
        pairs = map(with_style, parts)
        return "".join(self._markup(words, "bold" in style) for words, style in pairs).strip()

    def _rows(self, columns: Sequence[Column]) -> Iterator[list[str]]:
        """Yield a table's header and then its rows, in markup."""
        for row in zip(*((column.header, *column.cells) for column in columns), strict=True):
            yield [self._markup(cell) for cell in row]


def _tex(formula: str) -> str:
    """Write a formula in TeX, with subscripts for neurons, and 1e-9 as a power of ten."""
    tex = re.sub(r"\b([hsxy])(\d+)\b", r"\1_{\2}", formula)
    tex = re.sub(r"([_^])([a-z]+|-1)", r"\1{\2}", tex)
    tex = re.sub(r"\b(eta|exp|min|tanh)\b", r"\\\1", tex).replace("...", r"\dots")
    tex = re.sub(r"(\d)e([+-]\d+)", lambda m: rf"{m[1]} \cdot 10^{{{int(m[2])}}}", tex)
    if tex.count(",") > 12:  # TeX would not break a long vector
        tex = tex.replace(", ", r",\allowbreak ")
    return tex


class MarkdownPage(Handout):
    """GitHub's Markdown. Pictures are blocks of characters, which need no other file."""

    def __init__(self) -> None:
        super().__init__()
        self.has_blocks = True

    def document(self) -> str:
        return "\n\n".join(self.paragraphs) + "\n"

    def heading(self, words: str, level: int = 2, style: str = "") -> None:
        self.paragraphs.append(f"{'#' * level} {self._markup(words)}")

    def definitions(self, meanings: Mapping[str, str | Styled]) -> None:
        items = (self._sentence([(f"{term}: ", "bold"), words]) for term, words in meanings.items())
        self.paragraphs.append("\n".join(f"- {item}" for item in items))

    def drawing(self, lines: Iterable[Text], pictures: Sequence[Picture] = ()) -> None:
        if text := "\n".join(line.plain.rstrip() for line in lines).strip("\n"):
            fence = "```" + max(re.findall("`+", text), key=len, default="")
            self.paragraphs.append(f"{fence}text\n{text}\n{fence}")

    def _write_table(self, columns: Sequence[Column]) -> None:
        header, *body = (f"| {' | '.join(row)} |" for row in self._rows(columns))
        rule = "|" + "".join("--:|" if column.is_numeric else ":--|" for column in columns)
        self.paragraphs.append("\n".join([header, rule, *body]))

    def _sentence(self, parts: Iterable[str | Styled]) -> str:
        # A name at the start must not open a list.
        return re.sub(r"^(\d*)([-+.)])(?= |-|$)", r"\1\\\2", super()._sentence(parts))

    def _markup(self, text: str, is_bold: bool = False) -> str:
        if isinstance(text, Maths):
            return f"${_tex(text)}$" if set(text) & set("^_") else text
        # The last two would make a link of an address, and an emoji of :smile:.
        text = re.sub(r"[\\`*_\[\]<>|#$&~@]|:(?! |$)|(?<=www)\.", r"\\\g<0>", safe(text))
        return re.sub(r"\S(.*\S)?", r"**\g<0>**", text) if is_bold else text

    def _display(self, formula: str) -> str:
        return f"$$\n{formula}\n$$"


_PREAMBLE = rf"""\documentclass{{article}}
\usepackage[margin=2cm]{{geometry}}
\usepackage{{amsmath,color,graphicx}}
\setcounter{{MaxMatrixCols}}{{{LARGEST_MATRIX}}}
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{1ex}}
\raggedright
"""
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_ROWS_ON_A_PAGE = 42
_MOST_PIXELS = 128**2  # in a picture, as each run of one colour costs TeX memory
_BEYOND_PDFLATEX = re.compile("[^\0-~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")  # with its own fonts
_SYMBOLS = {"→": "to", "≤": "le", "≥": "ge", "±": "pm", "×": "times", "·": "cdot", "≈": "approx"}
_LATEX_TEXT = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`'!?-"}  # no optional argument, and no ligature
    | {sign: f"$\\{name}$" for sign, name in _SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
    }
)


class LatexPage(Handout):
    """A whole article, whose body can be pasted into one that loads the same packages."""

    def __init__(self) -> None:
        super().__init__()
        self._explained: set[str] = set()  # the marks that a key has shown

    def document(self) -> str:
        body = "\n\n".join(["\\begin{document}", *self.paragraphs, "\\end{document}\n"])
        stand_ins = map(_stand_in, sorted(set(_BEYOND_PDFLATEX.findall(body))))
        return "".join([_PREAMBLE, *stand_ins, body])

    def heading(self, words: str, level: int = 2, style: str = "") -> None:
        self.paragraphs.append(f"\\{'sub' * (level - 1)}section*{{{self._markup(words)}}}")

    def definitions(self, meanings: Mapping[str, str | Styled]) -> None:
        items = (
            f"\\item[{{{self._markup(term)}}}] {self._sentence([words])}"
            for term, words in meanings.items()
        )
        self.paragraphs.append("\n".join([r"\begin{description}", *items, r"\end{description}"]))

    def drawing(self, lines: Iterable[Text], pictures: Sequence[Picture] = ()) -> None:
        if not pictures:
            texts = (self._markup(line.plain.rstrip()).replace(" ", "~") for line in lines)
            self._write_rows("l", [rf"\texttt{{{text}}} \\" for text in texts])
            return
        self.paragraphs += map("\n".join, _in_parts([*map(self._picture, pictures)], 12))
        if unexplained := {w: c for w, c in marks(pictures).items() if w not in self._explained}:
            self._explained.update(unexplained)
            swatches = (f"{_bar(colour, 8, 8)}~{words}" for words, colour in unexplained.items())
            self.paragraphs.append(r"\quad ".join(swatches))

    def key(self, line: Text) -> None:
        """Show nothing, as `drawing` has said what its own colours mean."""

    def _picture(self, picture: Picture) -> str:
        """Draw a picture under its title, with a bar for each run of one colour in a row."""
        image = pixels(picture)
        step = math.ceil(math.sqrt(image[..., 0].size / _MOST_PIXELS))
        image = image[::step, ::step]
        side = min(7, 70 / len(image), 440 / image.shape[1])  # points
        rows = (
            "".join(_bar(colour, side * len(list(run)), side) for colour, run in groupby(row))
            for row in image.tolist()
        )
        boxes = "%\n".join(rf"\hbox{{{row}}}" for row in rows)
        title = rf"\hbox{{\strut\small {self._markup(picture.title[:40])}}}"
        return f"\\mbox{{\\vtop{{\\offinterlineskip{title}%\n{boxes}\\kern8pt}}}}\\quad"

    def _write_table(self, columns: Sequence[Column]) -> None:
        header, *rows = (" & ".join(row) + r" \\" for row in self._rows(columns))
        alignment = "".join("r" if column.is_numeric else "l" for column in columns)
        self._write_rows(alignment, rows, header, r"\hline")

    def _write_rows(self, alignment: str, rows: Sequence[str], *header: str) -> None:
        """Write a table a page at a time."""
        for part in _in_parts(rows, _ROWS_ON_A_PAGE):
            table = [f"\\begin{{tabular}}{{{alignment}}}", *header, *part, r"\end{tabular}"]
            self.paragraphs.append(_SHRUNK_TO_FIT + "{%\n" + "\n".join(table) + "}")

    def _markup(self, text: str, is_bold: bool = False) -> str:
        if isinstance(text, Maths) and text:
            return f"${_tex(text)}$"
        text = re.sub(r"(?<!\S)\{-\}(?=\d)", "$-$", safe(text).translate(_LATEX_TEXT))
        return rf"\textbf{{{text}}}" if is_bold else text

    def _display(self, formula: str) -> str:
        return f"{_SHRUNK_TO_FIT}{{$\\displaystyle\n{formula}$}}"


def _in_parts(items: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _bar(colour: RGB, width: float, height: float) -> str:
    red, green, blue = colour
    return rf"\textcolor[RGB]{{{red},{green},{blue}}}{{\rule{{{width:.5g}pt}}{{{height:.5g}pt}}}}"


def _stand_in(character: str) -> str:
    """Declare a fallback for a character that pdfLaTeX lacks: its name or its code point."""
    code = f"{ord(character):04X}"
    name = unicodedata.name(character, "").partition(" LETTER ")[2] or f"U+{code}"
    name = name.lower() if character.islower() else name
    command = r"\DeclareUnicodeCharacter"
    return f"\\ifdefined{command}{command}{{{code}}}{{[{name}]}}\\fi\n"
