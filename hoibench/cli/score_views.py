"""What `eval`, `compare` and `diagnose` print."""

from typing import Any

from hoibench.cli.terminal import print_table, print_text
from hoibench.reporting.table import MARK, Table, label, show_interval
from hoibench.structures.results import flatten


def show_scores(result: dict[str, Any]) -> None:
    protocols = [result] if "protocol" in result else list(result.values())
    columns = [
        flatten({name: means for name, means in one.items() if isinstance(means, dict)})
        for one in protocols
    ]
    rows = [[label(metric), *(f"{one[metric]:.2f}" for one in columns)] for metric in columns[0]]
    first = protocols[0]
    caption = f"{first['predictions']:,} predictions on {first['images']:,} images."
    header = ["Protocol", *(one["protocol"] for one in protocols)]
    _show(Table("mAP (%)", header, rows, caption), first)


def show_comparison(result: dict[str, Any]) -> None:
    rows = [
        [
            label(metric),
            f"{one['a']:.2f}",
            f"{one['b']:.2f}",
            f"{one['difference']:+.2f}" + MARK * one["significant"],
            show_interval(*one["interval"]),
        ]
        for metric, one in result["metrics"].items()
    ]
    caption = f"The intervals cover {result['covers']}. " + (
        f"{MARK} marks a difference whose interval over {result['seeds']} seeds excludes 0."
        if result["seeds"] > 1
        else "Training noise is not in them, so nothing is marked significant."
    )
    title = f"mAP (%), {result['protocol']} protocol"
    _show(Table(title, ["", "A", "B", "B − A", "95% interval"], rows, caption), result)


def show_diagnosis(result: dict[str, Any]) -> None:
    rows = [
        [label(kind), f"{one['count']:,}", f"{one['gain']:+.2f}"]
        for kind, one in result["errors"].items()
    ]
    title = f"{label(result['metric'])}: {result['score']:.2f} mAP, {result['protocol']} protocol"
    caption = (
        "Each gain is from mending that kind alone; they do not add up. "
        f"{result['true_positives']:,} of {result['true_pairs']:,} true pairs are found, and the "
        f"predicted boxes cover {result['pairs_covered']:.1f}%."
    )
    _show(Table(title, ["Error", "Count", "mAP gain"], rows, caption), result)


def _show(table: Table, result: dict[str, Any]) -> None:
    print_table(table)
    for note in result["notes"]:
        print_text(note)
