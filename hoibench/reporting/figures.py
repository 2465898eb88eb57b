"""The report's plot."""

import io
import textwrap

import matplotlib
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from hoibench.reporting.table import label

STYLE = {"text.parse_math": False, "pdf.fonttype": 42, "font.size": 9}


def plot_scores(frame: pd.DataFrame, metric: str) -> dict[str, bytes]:
    """Each row's score, seed by seed. Returns file extension → content."""
    scores = frame[frame["metric"] == metric]
    names = list(dict.fromkeys(scores["variant"]))
    wrapped = [textwrap.fill(name, 36, max_lines=3) for name in names]
    row_height = 0.16 + 0.14 * max(name.count("\n") + 1 for name in wrapped)
    with matplotlib.rc_context(sns.axes_style("whitegrid") | STYLE):
        figure = Figure((6, min(0.8 + row_height * len(names), 150)), layout="constrained")
        axes = figure.subplots()
        common = {"data": scores, "x": "value", "y": "variant", "order": names, "ax": axes}
        sns.stripplot(**common, color="0.6", size=4, jitter=False, zorder=2)
        errorbar = "sd" if scores["seed"].nunique() > 1 else None
        sns.pointplot(**common, errorbar=errorbar, linestyle="none", color="#0173b2", linewidth=1.5)
        axes.set_yticks(range(len(names)), wrapped)
        axes.set(xlabel=f"mAP (%), {label(metric)}", ylabel="")
        files = {}
        for extension, metadata in {"png": {}, "pdf": {"CreationDate": None}}.items():
            content = io.BytesIO()
            figure.savefig(content, format=extension, dpi=160, metadata=metadata)
            files[extension] = content.getvalue()
    return files
