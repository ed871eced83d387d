"""Rendering for the environments. Images are `[row, column, colour]` arrays of bytes."""

import numpy as np

from rlfa.environments.pitches import Pitches
from rlfa.scenes.raster import render_image
from rlfa.simd import LANES
from rlfa.tasks.soccer.scene import create_game_scene, take_snapshot

RENDER_MODES = ["rgb_array"]


def validate_render_mode(render_mode: str | None) -> str | None:
    """Return `render_mode`, or raise ValueError if it is not supported."""
    if render_mode not in (None, *RENDER_MODES):
        raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}")
    return render_mode


def draw_pitch(pitches: Pitches, pitch_index: int = 0) -> np.ndarray:
    """Return an image of the pitch `pitch_index`. The home team is blue, and plays to the right."""
    if not len(pitches.blocks):
        raise RuntimeError("there is no game to draw; call reset()")
    block, lane = divmod(range(pitches.count)[pitch_index], LANES)
    players, ball, score = take_snapshot(pitches.blocks[block], lane)
    return render_image(create_game_scene([players], [ball], [score]))
