"""Tile coding as a feature vector, for oracles: two tilings of four tiles on one input from 0 to 1."""

import numpy as np

TILES = {"tiles": 4, "tilings": 2}


def compute_features(x):
    """Values are means over the tilings. Each has a fifth tile, and the second is shifted by half a tile."""
    return (np.eye(10)[int(4 * x[0])] + np.eye(10)[5 + int(4 * x[0] + 0.5)]) / 2


def estimate_gradient(function, theta):
    """The gradient, by finite differences."""
    perturbations = 1e-6 * np.eye(theta.size).reshape(-1, *theta.shape)
    return (
        np.reshape(
            [function(theta + perturbation) - function(theta - perturbation) for perturbation in perturbations],
            theta.shape,
        )
        / 2e-6
    )
