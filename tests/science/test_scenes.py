"""Scenes, and what the tasks show in them."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from pipeline.workflows.notebook import configure
from rlfa.scenes import Scene, disc, line, rectangle, text
from rlfa.scenes.axes import draw_scene
from rlfa.scenes.raster import HEADER, HEIGHT, WIDTH, render_image, write_gif
from rlfa.tasks.soccer.scene import GOAL_FRAMES, create_kick_off_scene
from rlfa.training import train
from tests.science.harness import make_learner, make_soccer_task, make_trained, replace_settings

RED, BLUE = (255, 0, 0), (0, 0, 255)
STILL = [rectangle(0, 0, 1, 1, "blue"), line([(0, 0), (1, 1)], 0.02, "yellow"), text((1.5, 0.5), "a $b", 0.1)]
SCENE = Scene(
    (0, 0, 2, 1), STILL, [disc(np.linspace((0.25, 0.25), (1.75, 0.75), 11), 0.05, "red")], list("abcdefghijk")
)


def find_centroid(colour, image):
    """Return the centroid of the pixels of `colour`, in the units of SCENE."""
    rows, columns = np.nonzero((image == colour).all(-1))
    return 2 * columns.mean() / WIDTH, (HEIGHT - rows.mean()) / (HEIGHT - HEADER)


def test_shapes_are_drawn_at_their_coordinates_with_y_upward():
    assert find_centroid(BLUE, render_image(SCENE, 10)) == pytest.approx((0.5, 0.5), abs=0.01)
    assert find_centroid(RED, render_image(SCENE, 0)) == pytest.approx((0.25, 0.25), abs=0.01)
    assert find_centroid(RED, render_image(SCENE, 10)) == pytest.approx((1.75, 0.75), abs=0.01)


def test_a_scene_round_trips_through_json():
    restored = Scene.from_json(json.loads(json.dumps(SCENE.to_json())))
    np.testing.assert_equal(render_image(restored, 4, "mine"), render_image(SCENE, 4, "mine"))


@pytest.mark.parametrize(("frames", "last"), [(None, 10), (4, 3), (1, 0)])
def test_a_gif_ends_on_its_last_frame(frames, last, tmp_path):
    write_gif(SCENE, "mine", tmp_path / "a.gif", frames)
    with Image.open(tmp_path / "a.gif") as gif:
        gif.seek(gif.n_frames - 1)
        np.testing.assert_equal(np.array(gif.convert("RGB")), render_image(SCENE, last, "mine"))


@pytest.mark.parametrize(
    ("create", "message"),
    [
        (lambda: disc((0, np.nan), 1), "finite"),
        (lambda: line([(0, 1, 2)], 1), "pairs"),
        (lambda: disc((0, 0), 1, "reddish"), "reddish"),
        (lambda: Scene((1, 0, 0, 1), []), "view"),
        (lambda: Scene((0, 0, 1, 1), SCENE.moving), "under `moving`"),
        (lambda: Scene((0, 0, 1, 1), [], STILL), "each frame"),
        (lambda: Scene((0, 0, 1, 1), [], SCENE.moving, ["a"]), "11 frames, but 1 captions"),
    ],
)
def test_an_invalid_scene_is_rejected(create, message):
    with pytest.raises(ValueError, match=message):
        create()


def test_the_kick_off_figure_numbers_both_teams_at_their_positions():
    axes = Figure().add_subplot()
    draw_scene(create_kick_off_scene([(0.4, 1.0), (0.8, 0.7)]), axes)
    numbers = {(label.get_text(), *label.get_position()) for label in axes.texts}
    assert numbers == {("1", 0.4, 1), ("1", 3.6, 1), ("2", 0.8, 0.7), ("2", 3.2, 0.7)}


@pytest.fixture(scope="module")
def trained_team():
    task, team = (
        make_soccer_task(opponent=0.25, team_size=3, games=0, test_games=3, steps=1500),
        make_learner("bro", random_share=0.25),
    )
    return make_trained(task, team, next(train(task, team, [2])))


def test_each_goal_is_seen_in_the_net_as_the_score_changes(trained_team):
    scene = trained_team.task.replay(trained_team)
    x, y = scene.moving[-1].points[:, 0].T
    score = np.array([caption.split(" : ") for caption in scene.captions], int)
    for team, in_net in enumerate([x > 4, x < 0]):
        (goals,) = np.nonzero(np.diff(score[:, team]))
        assert len(goals) and in_net[goals + 1].all() and in_net.sum() == GOAL_FRAMES * len(goals)
        assert (abs(y[in_net] - 1) < 0.2).all()
    assert scene.frames == 1501 + GOAL_FRAMES * score[-1].sum()


def test_a_clip_is_captioned_with_its_own_score(trained_team):
    scene, total = (
        trained_team.task.replay(trained_team, 1400),
        f"{trained_team.curve['goals_for'][0]}–{trained_team.curve['goals_against'][0]}",
    )
    clip_score = scene.captions[-1].replace(" : ", "–")
    assert clip_score not in ("0–0", total)
    assert (
        scene.description
        == f"The first 1,400 steps of a test game end {clip_score}. All 3 games of its test phase total {total}."
    )


def test_a_replay_that_differs_from_the_recorded_score_is_rejected(trained_team):
    (result,) = train(trained_team.task, trained_team.learner, [2])
    result.curve["goals_for"][-1] += 1
    altered = make_trained(trained_team.task, trained_team.learner, result)
    with pytest.raises(ValueError, match="but the run recorded"):
        trained_team.task.replay(altered, 1)
    assert replace_settings(trained_team.task, opponent="GO").replay(altered, 1).rival == "GO"


@pytest.mark.parametrize("squashed", [False, True])
@pytest.mark.parametrize(("name", "start", "goal"), [("mountain_car", -0.5, 0.5), ("maze", 0, 4)])
def test_an_episode_is_shown_from_its_start_to_its_goal(name, start, goal, squashed):
    task, method = configure(f"task={name}", "learner=tile_sarsa", f"learner.squash_inputs={squashed}")
    trained = make_trained(task, method, next(train(task, method, [0])))
    scene, clip = task.replay(trained), task.replay(trained, 3)
    x = scene.moving[0].points[:, 0, 0]
    assert x[0] == pytest.approx(start, abs=0.1) and x[-1] == pytest.approx(goal)
    assert scene.description.startswith(f"An episode of {len(x) - 1} steps")
    assert clip.frames == 4 and clip.description.startswith(f"The first 3 steps of an episode of {len(x) - 1} steps")
