"""report/index.html: one file that works offline."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader

from hoibench.files import atomic, write_text
from hoibench.reporting.efficiency import efficiency_tables
from hoibench.reporting.figures import plot_scores
from hoibench.reporting.results import results_frame
from hoibench.reporting.rows import Row
from hoibench.reporting.table import headline, make_tables, remarks
from hoibench.structures.results import SweepResults


def write_report(folder: Path, results: SweepResults, rows: list[Row]) -> Path:
    frame = results_frame(rows)
    plot = plot_scores(frame, headline(rows)) if len(frame) else {}
    for stale in folder.glob("figures/scores.*"):
        stale.unlink()
    for extension, content in plot.items():
        with atomic(folder / "figures" / f"scores.{extension}") as temporary:
            temporary.write_bytes(content)
    environments = [
        ", ".join(f"{name} {value}" for name, value in outcome.training.environment.items())
        for outcome in results.outcomes
        if outcome.training
    ]
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    html = templates.get_template("page.html").render(
        results=results,
        tables=make_tables(rows) + efficiency_tables(results.profile),
        remarks=remarks(results),
        plot=b64encode(plot.get("png", b"")).decode(),
        environments=dict.fromkeys(environments),
    )
    write_text(folder / "index.html", html)
    return folder / "index.html"
