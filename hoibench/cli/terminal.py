"""Printing on standard output. Names from users stay text."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from hoibench.reporting.table import Table


def _console(width: int | None = None) -> Console:
    return Console(markup=False, emoji=False, highlight=False, width=width)


def print_text(text: str) -> None:
    _console().print(text, soft_wrap=True)


def print_table(table: Table, numeric: bool = True) -> None:
    """A table of prose wraps to the terminal. One of numbers is never cut or squeezed."""
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(table.header):
        justify = "right" if numeric and index else "left"
        grid.add_column(heading, justify=justify, no_wrap=not index, overflow="fold")  # type: ignore[arg-type]
    for row in table.rows:
        grid.add_row(*row)
    print_text(table.title)
    _console(10_000 if numeric else None).print(grid, crop=False)
    print_text(f"{table.caption}\n" if table.caption else "")
