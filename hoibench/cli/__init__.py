"""The command line: one thin function a command, each importing only what it needs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hoibench.cli import data, scoring, speed
from hoibench.errors import UserError
from hoibench.version import __version__

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hoibench {__version__}")
        raise typer.Exit


@app.callback()
def _hoibench(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Benchmark and ablate human-object interaction detectors."""


@app.command()
def run(
    sweep: Annotated[str, typer.Argument(help="A YAML file, else a shipped config's name.")],
    overrides: Annotated[
        list[str] | None, typer.Argument(help="Changes to the file, such as train.epochs=5.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Output folder; runs/<name> if not given.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the rows, what they share and what is done.")
    ] = False,
) -> None:
    """Train, score and report the rows of a sweep."""
    from hoibench.config.sweep import load_sweep

    loaded = load_sweep(sweep, overrides or ())  # first, so that a mistake answers at once
    from hoibench.cli import views

    if dry_run:
        from hoibench.runners.planning import make_plan

        views.show_plan(make_plan(loaded, out, download=False))
        return
    from hoibench.runners.sweep import run_and_report

    results, page = run_and_report(loaded, out)
    views.show_results(results, page)
    if results.failed:
        raise typer.Exit(1)


app.add_typer(scoring.app)
app.add_typer(data.app)
app.add_typer(speed.app)


@app.command("list")
def list_components(
    kind: Annotated[str | None, typer.Argument(help="Such as model, or train.")] = None,
    name: Annotated[str | None, typer.Argument(help="Such as mgnm.")] = None,
    plugin: Annotated[
        list[Path] | None, typer.Option(help="A Python file that registers components.")
    ] = None,
) -> None:
    """Show the components and their options."""
    from hoibench.cli.listing import show_listing
    from hoibench.registry import load_plugin_files

    load_plugin_files(plugin or ())
    show_listing(kind, name)


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # for ± and Δ in ASCII
    try:
        app(prog_name="hoibench")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
