"""The commands for datasets, detectors and pictures."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import hoibench

app = typer.Typer()
data = typer.Typer(
    no_args_is_help=True, help="Get, check or convert a dataset.", rich_markup_mode=None
)
app.add_typer(data, name="data")

Source = Annotated[str, typer.Argument(help="A sweep, or a dataset's name.")]
Overrides = Annotated[list[str] | None, typer.Argument(help="Changes, such as dataset.root=DIR.")]
Out = Annotated[Path | None, typer.Option(help="A new or empty folder.")]
SHOWN_CLASSES = 30


@app.command()
def predict(
    run: Annotated[Path, typer.Argument(help="A sweep's <row>/seed-<n> folder.")],
    images: Annotated[list[Path], typer.Argument(help="Pictures, or folders of them.")],
    out: Out = None,
    top: Annotated[int, typer.Option(min=1, max=8, help="Most triplets to print and draw.")] = 5,
    min_score: Annotated[float, typer.Option(help="Least score to print and draw.")] = 0.1,
    attention: Annotated[
        bool, typer.Option("--attention", help="Draw the decoder's attention.")
    ] = False,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Find the interactions in your own pictures."""
    done = hoibench.predict(run, images, out, top, min_score, attention, device)
    for path, rows in done.shown.items():
        print(path if len(rows) else f"{path}: nothing scores {min_score} or more")
        for row in rows.itertuples():
            print(f"  {row.score:.2f}  {row.verb} {row.object}")
    print(*done.notes, f"Table and overlays: {done.folder.absolute()}", sep="\n")
    for failure in done.failures:
        print(f"Error: {failure}", file=sys.stderr)
    raise typer.Exit(2 if done.failures else 0)


@app.command()
def finetune(
    source: Source,
    overrides: Overrides = None,
    out: Out = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the training images.")] = 12,
    iterations: Annotated[
        int | None, typer.Option(min=1, help="Steps, in place of epochs.")
    ] = None,
    batch_size: Annotated[int, typer.Option(min=1, help="Images in a step.")] = 2,
    lr: Annotated[
        float | None, typer.Option(min=0, help="Else the config's, scaled to the batch.")
    ] = None,
) -> None:
    """Train a sweep's detector on its dataset's boxes, and print the line that uses it."""
    detector = hoibench.finetune(source, overrides or (), out, epochs, iterations, batch_size, lr)
    print(f"detector: {json.dumps(detector, ensure_ascii=False)}")


@data.command()
def fetch(
    dataset: Annotated[str, typer.Argument(help="hico-det or v-coco.")],
    root: Annotated[Path | None, typer.Option(help="Else the dataset's default root.")] = None,
    archive: Annotated[list[Path] | None, typer.Option(help="A zip or tar file to unpack.")] = None,
    images: Annotated[
        bool, typer.Option("--images", help="V-COCO: fetch COCO's part too.")
    ] = False,
    mirror: Annotated[
        str | None, typer.Option(help="An address to use in place of each host.")
    ] = None,
) -> None:
    """Download a dataset's annotations, and unpack or fetch its images."""
    folder, hint = hoibench.fetch_dataset(dataset, root, archive or (), images, mirror)
    print(*filter(None, [folder, hint]), sep="\n")


@data.command()
def check(source: Source, overrides: Overrides = None, out: Out = None) -> None:
    """Look for faults in a dataset, count its classes and draw a few of its images."""
    from hoibench.cli.terminal import print_table, print_text
    from hoibench.reporting.table import Table

    found = hoibench.check_dataset(source, overrides or (), out)
    counts = found.counts.sort_values(next(iter(found.images)), ascending=False, kind="stable")
    rows = [[f"{verb} {obj}", *(f"{n:,}" for n in pairs)] for obj, verb, *pairs in counts.values]
    if len(rows) > SHOWN_CLASSES:
        rows[SHOWN_CLASSES // 2 : -SHOWN_CLASSES // 2] = [[f"… {len(rows) - SHOWN_CLASSES} more"]]
    caption = "; ".join(f"{split}: {count:,} images" for split, count in found.images.items())
    print_table(Table("Pairs of each class", ["Class", *found.images], rows, caption))
    for problem in found.problems:
        print_text(f"{'Error' if problem.stops_a_run else 'Warning'}: {problem}")
    print_text("" if found.problems else "No problem found.")
    if found.examples:
        print_text(f"Annotated examples: {found.examples[0].parent.absolute()}")
    raise typer.Exit(2 if any(problem.stops_a_run for problem in found.problems) else 0)


@data.command()
def export(source: Source, overrides: Overrides = None, out: Out = None) -> None:
    """Write a dataset's boxes in COCO's format."""
    print(*hoibench.export_dataset(source, overrides or (), out), sep="\n")
