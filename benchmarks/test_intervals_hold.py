"""The simulations of tests/test_intervals.py, at a size that gives firmer figures."""

import simulation


def test_false_marks(figure):
    for rows, seed_noise in [(1, 0.05), (1, 1.0), (6, 1.0)]:
        share = simulation.share_of_sweeps_with_a_mark(300, rows, seed_noise)
        figure(
            f"{rows} rows, 3 seeds, seed noise {seed_noise}: {share:.1%} of 300 sweeps have a mark"
        )


def test_coverage(figure):
    for seeds, seed_noise in [(1, 0), (3, 0.3)]:
        covered = simulation.coverage(600, seeds, seed_noise)
        figure(
            f"{seeds} seeds, 600 intervals: Full {covered['full']:.1%}, Rare {covered['rare']:.1%}"
        )
