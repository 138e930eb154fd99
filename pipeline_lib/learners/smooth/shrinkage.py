"""Chooses each block's ridge by marginal likelihood (MacKay's fixed point), from the Gram matrix alone."""

import numpy as np
from scipy.linalg import lapack

UPDATES = 8
LEAST_FREEDOM = 0.1  # a block with fewer effective degrees of freedom is left out
SCEPTICISM = 0.3  # degrees of freedom charged to each block, so that one that fits noise fades out
START = 0.3


def tune_ridges(
    gram: np.ndarray, moments: np.ndarray, prior: np.ndarray, blocks: np.ndarray, dispersions: np.ndarray
) -> np.ndarray:
    """The ridge of each column, infinite for those left out.

    The leading columns keep the ridges in `prior`. `blocks` and `dispersions` describe the others.
    """
    fixed = len(prior)
    # With the leading columns profiled out, each update inverts a smaller matrix.
    loadings = np.linalg.solve(gram[:fixed, :fixed] + np.diag(prior), gram[:fixed, fixed:])
    moments = moments[fixed:] - moments[:fixed] @ loadings
    own = np.diag(gram)[fixed:]
    gram = gram[fixed:, fixed:] - gram[fixed:, :fixed] @ loadings
    sizes = np.maximum(np.bincount(blocks), 1)
    dispersion = np.bincount(blocks, dispersions) / sizes
    least = 1e-8 * np.bincount(blocks, own) / sizes + 1e-9
    ridges = START * np.bincount(blocks, np.diag(gram)) / sizes + least
    for _ in range(UPDATES):
        live = np.flatnonzero(np.isfinite(ridges[blocks]))
        if not len(live):
            break
        penalised = gram[live][:, live]
        penalised[np.diag_indices_from(penalised)] += ridges[blocks[live]]
        root = lapack.dtrtri(lapack.dpotrf(penalised.T, lower=True, overwrite_a=True)[0], lower=True)[0]
        slopes, variances = (root @ moments[live]) @ root, np.einsum("ij,ij->j", root, root)
        freedom = np.bincount(blocks[live], 1 - ridges[blocks[live]] * variances, len(sizes))
        size = np.bincount(blocks[live], slopes**2, len(sizes))
        ridges = np.maximum(dispersion * (freedom + SCEPTICISM) / (size + 1e-100), least)
        ridges[(freedom < LEAST_FREEDOM) | (size == 0)] = np.inf
    return np.concatenate([prior, ridges[blocks]])
