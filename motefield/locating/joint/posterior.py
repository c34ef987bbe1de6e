"""Runs `joint`'s chains: picks a start, checks against hidden anchors, and samples."""

from typing import NamedTuple

import numpy as np

from motefield.locating.joint.chain import Chain
from motefield.locating.joint.evidence import Evidence
from protocols.localization.ranging import Floats

# Small networks get longer chains, until they cost as much as this many pairs do.
PAIRS_OF_EFFORT = 30_000
MOST_EFFORT = 40
WARM_ROUNDS, ROUNDS, CHECK_ROUNDS = 10, 32, 16
FOLDS = 4
# Starts whose log-likelihoods differ by less are equally good, and may be mirror images.
TIE = 4.0
# Squared errors over variances: the most that one anchor counts, and what is assumed beforehand.
MOST_RATIO = 60.0
UNCHECKED_RATIOS = (1.5, 1.5)

_NONE = np.zeros(0, np.int64)


class Posterior(NamedTuple):
    """`samples` is rounds × nodes × 2. Their variance × `ratio` is the expected squared error."""

    samples: Floats
    ratio: float


def sample(evidence: Evidence, layouts: list[Floats], random: np.random.Generator) -> Posterior:
    chains = [Chain(evidence, layouts[0], random)]
    work = len(evidence.ends) + len(chains[0].silent) / 4 + 8 * len(evidence.anchors) + 200
    effort = float(np.clip(PAIRS_OF_EFFORT / work, 1, MOST_EFFORT))
    if effort > 2:
        chains += [Chain(evidence, layout, random) for layout in layouts[1:]]
        scores = [chain.trial() for chain in chains]
        chains = [chains[n] for n in np.argsort(scores)[::-1] if scores[n] > max(scores) - TIE]
        chains += [chains[0].without(_NONE) for _ in range(min(int(effort / 4), 4) - len(chains))]

    rounds = round(ROUNDS * effort / len(chains))
    for chain in chains:
        chain.run(round(WARM_ROUNDS * effort**0.5), memory=0.85)
    early = np.concatenate([chain.run(rounds // 4) for chain in chains])
    for chain in chains:
        chain.weigh_walls(early)
    samples = np.concatenate([chain.run(rounds)[rounds // 8 :] for chain in chains])
    return Posterior(samples, _error_ratio(chains[0], effort))


def _error_ratio(chain: Chain, effort: float) -> float:
    """Hides some anchors at a time, and compares their real errors with those that it expects."""
    evidence = chain.evidence
    anchors = chain.random.permutation(np.flatnonzero(evidence.anchors & (evidence.degrees >= 3)))
    folds = min(FOLDS, int(effort)) if len(anchors) > 3 else 0
    stride = 2 if folds == 1 and len(anchors) >= 12 else FOLDS
    ratios = list(UNCHECKED_RATIOS)
    for fold in range(folds):
        hidden, rounds = anchors[fold::stride], round(CHECK_ROUNDS * effort / folds)
        found = chain.without(hidden).run(rounds)[rounds // 4 :, hidden]
        squared_error = np.square(found.mean(axis=0) - chain.xy[hidden]).sum(axis=1)
        ratios.extend(squared_error / found.var(axis=0).sum(axis=1))
    # Were the model right, the ratio would equal the links' weight.
    return max(float(np.minimum(ratios, MOST_RATIO).mean()), evidence.weight)
