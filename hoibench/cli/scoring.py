"""The commands for anyone's predictions."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import hoibench

app = typer.Typer()

Predictions = Annotated[
    Path, typer.Argument(help="A table, a folder of .mat files, a JSON file or a V-COCO pickle.")
]
Dataset = Annotated[str, typer.Option(help="hico-det, v-coco, custom or demo.")]
Annotations = Annotated[Path | None, typer.Option(help="The dataset's folder, or one file.")]
Split = Annotated[str, typer.Option(help="Which split of a folder or of anno_bbox.mat.")]
Instances = Annotated[Path | None, typer.Option(help="V-COCO: COCO's instances file.")]
ZeroShot = Annotated[
    str | None,
    typer.Option(help="HICO-DET: rare_first, non_rare_first, unseen_object or unseen_verb."),
]
TrainAnnotations = Annotated[
    Path | None, typer.Option(help="Custom: the training file, for Rare and Non-Rare.")
]
Person = Annotated[str, typer.Option(help="Custom: the name of the class that acts.")]
Protocol = Annotated[str, typer.Option(help="official, pocket, qpic or cdn; for eval also all.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command("eval")
def evaluate(
    predictions: Predictions,
    dataset: Dataset,
    annotations: Annotations = None,
    split: Split = "test",
    instances: Instances = None,
    protocol: Protocol = "official",
    zero_shot: ZeroShot = None,
    train_annotations: TrainAnnotations = None,
    person: Person = "person",
    as_json: Json = False,
) -> None:
    """Score predictions."""
    _show(hoibench.evaluate, "show_scores", **locals())


@app.command()
def compare(
    a: Annotated[Path, typer.Argument(help="Predictions, or a sweep's row folder with its seeds.")],
    b: Annotated[Path, typer.Argument(help="The same. The difference is B less A.")],
    dataset: Dataset,
    annotations: Annotations = None,
    split: Split = "test",
    instances: Instances = None,
    protocol: Protocol = "official",
    zero_shot: ZeroShot = None,
    train_annotations: TrainAnnotations = None,
    person: Person = "person",
    as_json: Json = False,
) -> None:
    """Show the difference between two sets of predictions, with its interval."""
    _show(hoibench.compare, "show_comparison", **locals())


@app.command()
def diagnose(
    predictions: Predictions,
    dataset: Dataset,
    annotations: Annotations = None,
    split: Split = "test",
    instances: Instances = None,
    protocol: Protocol = "official",
    train_annotations: TrainAnnotations = None,
    person: Person = "person",
    as_json: Json = False,
) -> None:
    """Show which kinds of error cost how much mAP."""
    _show(hoibench.diagnose, "show_diagnosis", **locals())


@app.command()
def export(
    predictions: Predictions,
    format: Annotated[str, typer.Option(help="parquet, csv, mat (a folder), ppdm or v-coco.")],
    out: Annotated[Path, typer.Option(help="The file or folder to write.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an existing file.")
    ] = False,
) -> None:
    """Convert predictions for an official evaluator or another code base."""
    for note in hoibench.export(predictions, format, out, overwrite):
        print(note, file=sys.stderr)
    print(out)


def _show(function: Callable[..., dict[str, Any]], view: str, as_json: bool, **given: Any) -> None:
    result = function(**given)
    if as_json:
        print(json.dumps(result))
    else:
        from hoibench.cli import score_views

        getattr(score_views, view)(result)
