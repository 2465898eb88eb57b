"""A profile as tables."""

from typing import Any

from hoibench.reporting.table import DASH, Table

Profile = list[dict[str, Any]]

FEWEST_FOR_P95 = 20


def efficiency_tables(profile: Profile) -> list[Table]:
    if not profile:
        return []
    header = ["", "Latency (ms)", "p95", "Pairs", "Trainable", "Total", "GFLOPs", "Memory (MB)"]
    rows = [
        [
            one["variant"],
            f"{one['latency_ms']['median']:,.1f}",
            f"{one['latency_ms']['p95']:,.1f}" if one["images"] >= FEWEST_FOR_P95 else DASH,
            f"{one['pairs']:.0f}",
            *(f"{one['parameters'][key] / 1e6:.2f}M" for key in ("trainable", "total")),
            f"{one['gflops']:,.1f}",
            f"{one['peak_memory_mb']:,.0f}",
        ]
        for one in profile
    ]
    first = profile[0]
    caption = (
        f"From image file to scored triplets, one image at a time, over {first['images']} images "
        f"on {first['device']} in {first['precision']}, with runtime.optimize "
        f"{'on' if first['optimize'] else 'off'}. Only the prompts of the object classes are "
        "encoded beforehand. Pairs are counted before any pruning. GFLOPs and memory are those of "
        "the first image with a pair."
    )
    for note in dict.fromkeys(note for one in profile for note in one["notes"]):
        names = [one["variant"] for one in profile if note in one["notes"]]
        caption += f" {'Each row' if len(names) == len(profile) else ', '.join(names)}: {note}"
    return [Table("Efficiency", header, rows, caption)]


def detail_tables(profile: Profile) -> list[Table]:
    """With a column for each of the sweep's rows."""
    sources = {
        "Time by stage (ms)": [one["stages_ms"] for one in profile],
        "Parameters (millions)": [
            {name: count / 1e6 for name, count in one["parameters"]["by_component"].items()}
            for one in profile
        ],
        "Images a second, by batch size": [one["images_per_second"] for one in profile],
        "Time in the head (ms), by pairs": [one["head_ms_by_pairs"] for one in profile],
    }
    return [
        Table(
            title,
            ["", *(one["variant"] for one in profile)],
            [
                [str(key), *(f"{own[key]:,.2f}" if key in own else DASH for own in columns)]
                for key in dict.fromkeys(key for own in columns for key in own)
            ],
        )
        for title, columns in sources.items()
        if any(columns)
    ]
