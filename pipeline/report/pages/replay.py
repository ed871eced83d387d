"""Writes one replay as an HTML page and a GIF."""

from pathlib import Path

from pipeline.report.pages.rendering import render_template
from rlfa.scenes import Scene
from rlfa.scenes.raster import write_gif


def write_replay(scene: Scene, learner: str, run: str, directory: Path) -> list[Path]:
    """Write replay.html and replay.gif into `directory`, titled with `learner` and `run`, and return their paths."""
    directory.mkdir(parents=True, exist_ok=True)
    page, gif = directory / "replay.html", directory / "replay.gif"
    page.write_text(render_template("replay.html", scene=scene.to_json(), learner=learner, run=run), encoding="utf-8")
    write_gif(scene, learner, gif)
    return [page, gif]
