"""Made-up test sets and models, to see whether the intervals hold."""

import numpy as np

from hoibench.evaluation.bootstrap import resample
from hoibench.evaluation.intervals import Difference, Score, significant
from hoibench.evaluation.matches import Matches
from hoibench.evaluation.precision import MATLAB_STEPS
from hoibench.evaluation.ranking import rank
from hoibench.structures.predictions import Predictions

IMAGES, CLASSES, CANDIDATES = 750, 30, 8
RARE = np.arange(CLASSES) >= CLASSES // 2
ODDS = np.where(RARE, 1, 12) / np.where(RARE, 1, 12).sum()  # a rare class has about four pairs
SUBSETS = {"full": np.ones(CLASSES, bool), "rare": RARE}


class World:
    """One draw of a test set. Each image has one true pair among its candidates."""

    def __init__(self, random):
        self.random = random
        classes = random.choice(CLASSES, IMAGES, p=ODDS).repeat(CANDIDATES)
        self.images, slots = np.divmod(np.arange(len(classes)), CANDIDATES)
        self.classes, self.claims = classes, np.where(slots == 0, self.images, -1)
        self.difficulty = random.normal(size=len(classes))

    def row(self, skill, seeds, seed_noise, quirks=0.0, resamples=100):
        """Metric → a model's Score for each seed. `quirks` are errors that all its seeds share."""
        shared = self.difficulty + quirks * self.random.normal(size=len(self.images))
        runs = []
        for _ in range(seeds):
            trained = skill + seed_noise * self.random.normal()
            noise = shared + 0.3 * self.random.normal(size=len(shared))
            scores = trained * (self.claims >= 0) + noise
            rows = Predictions(self.images, np.zeros((len(scores), 8)), self.classes, scores)
            order, truth = rank(self.classes, scores, self.images), rows.select(self.claims >= 0)
            matches = Matches(rows, truth, order, self.claims, SUBSETS, MATLAB_STEPS)
            values, again = matches.scores(), resample({"": matches}, IMAGES, resamples)
            runs.append({name: Score(values[name], again[f".{name}"]) for name in SUBSETS})
        return {name: [run[name] for run in runs] for name in SUBSETS}


def share_of_sweeps_with_a_mark(sweeps, rows, seed_noise, gain=0.0):
    """With no `gain`, the rows differ only by seed and every mark is false."""
    random, marked = np.random.default_rng(0), 0
    for _ in range(sweeps):
        world = World(random)
        baseline = world.row(1.5, 3, seed_noise)["full"]
        others = [world.row(1.5 + gain, 3, seed_noise)["full"] for _ in range(rows)]
        marked += bool(
            significant({n: Difference.between(baseline, x) for n, x in enumerate(others)})
        )
    return marked / sweeps


def coverage(draws, seeds, seed_noise):
    """Metric → how often the interval holds the mean difference over all test sets and seeds."""
    random, differences = np.random.default_rng(0), {name: [] for name in SUBSETS}
    for _ in range(draws):
        world = World(random)
        a, b = (world.row(skill, seeds, seed_noise, quirks=0.5) for skill in (1.5, 1.8))
        for name in SUBSETS:
            differences[name].append(Difference.between(a[name], b[name]))
    truths = {name: np.mean([one.value for one in found]) for name, found in differences.items()}
    return {
        name: np.mean([abs(one.value - truths[name]) <= one.margin() for one in found])
        for name, found in differences.items()
    }
