"""Draw what a shadow keeps of its column, with the selector's own shuffles."""

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import lfilter

import images
from sklearn_boruta_metrics._rows.shuffles import Shuffler
from sklearn_boruta_metrics._rows.structure import RowStructure, by_subject, in_time


def shadow_picture():
    """A column and one of its shadows, for each way in which rows belong together."""
    rng, rows = np.random.default_rng(3), np.arange(120)
    noise, batch, subject = rng.normal(size=120), rows // 40, rows // 15
    cases = {
        "Independent rows:\nany row, anywhere": (noise, RowStructure(), []),
        "Covariates:\nonly within a batch": (
            np.array([0, 4, 1])[batch] + np.array([0.2, 1.2, 0.6])[batch] * noise,
            RowStructure(strata=batch),
            [40, 80],
        ),
        "Subjects:\na subject at a time": (
            rng.normal(size=8)[subject] + 0.1 * noise,
            RowStructure.of_groups(subject),
            range(15, 120, 15),
        ),
        "Time:\na stretch at a time": (
            lfilter([1], [1, -1.5, 0.6], noise),
            RowStructure((in_time(by_subject("time", rows)),)),
            [],
        ),
    }
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    panels = figure.subplots(2, len(cases), sharex=True, sharey="col")
    for pair, (title, (column, structure, borders)) in zip(panels.T, cases.items(), strict=True):
        shuffler = Shuffler(structure, len(rows))
        donors = shuffler.donors(np.uint64(5), shuffler.schemes(rows[:1], column[None])[0])
        pair[0].set_title(title, fontsize=10)
        for ax, origins in zip(pair, (rows, donors), strict=True):
            ax.scatter(rows, column[origins], 12, origins, cmap="viridis")
            for border in borders:
                ax.axvline(border - 0.5, color="0.85", linewidth=1, zorder=0)
            ax.set(xticks=[], yticks=[])
    panels[0, 0].set_ylabel("Column")
    panels[1, 0].set_ylabel("Shadow")
    figure.supxlabel("Row. A dot's colour tells the row that its value came from.", fontsize=10)
    images.save(figure, "shadows")
    return []
