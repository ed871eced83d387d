"""The soccer task: training, evaluation and replay of a team. `match_setup.py` declares its settings."""

import itertools
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from rlfa.interface import Arrays, Learner, Problem, Result
from rlfa.scenes import Scene
from rlfa.tasks.soccer.inputs import create_problem, squash_observations
from rlfa.tasks.soccer.match_setup import MatchSetup, Pretraining
from rlfa.tasks.soccer.measures import GOAL_COLUMNS, MEASURES, score_difference
from rlfa.tasks.soccer.scene import create_game_scene, describe_clip, describe_opponent, take_snapshot
from rlfa.tasks.soccer.training import Games, Training
from rlfa.training.batch import split_seeds
from rlfa.training.policy_verification import SAMPLE_COUNT, needs_verification, record_actions
from rlfa.training.trained import Trained

SECONDS_PER_TURN = 7e-8  # of one player, in all lanes

log = logging.getLogger(__name__)


class Soccer(MatchSetup):
    """Simulated soccer (Wiering, 7.4.2). `Task` and `ResumableTask` document the methods that it implements."""

    name = "soccer"
    measures = MEASURES

    def problem(self, learner: Learner) -> Problem:
        return create_problem(self.team_size, self.inputs == "extended", learner.squash_inputs)

    def squash(self, observations: np.ndarray, unsquashed: Problem) -> None:
        squash_observations(observations)

    def estimated_seconds(self, learner: Learner, seeds: int) -> float:
        turn_count = (self.games + len(self.checkpoints) * self.test_games) * self.steps * self.team_size
        warm_start_seconds = self.estimate_retraining_seconds(seeds) + (
            self._create_pretraining_task(self.pretrain).estimated_seconds(learner, self.pretrain.runs)
            if self.pretrain
            else 0
        )
        return warm_start_seconds + turn_count * (2 * SECONDS_PER_TURN + seeds * learner.seconds_per_action)

    def shortened(self) -> Self:
        """Return a short version of this task. Its opponent is GO, so that some trials still end in a goal."""
        overrides = {"games": 2, "test_every": 1, "test_games": 1, "steps": 250, "opponent": 0.0}
        return super().shortened().model_copy(update=overrides)

    def get_run_names(self) -> dict[str, str]:
        return super().get_run_names() | ({"opponent": self.opponent} if isinstance(self.opponent, str) else {})

    def check(self, learner: Learner) -> None:
        self.adapt_learner(learner)
        super().check(learner)
        if isinstance(self.opponent, str):
            self._validate_opponent(self.load_run(self.opponent))

    def adapt_learner(self, learner: Learner) -> Learner:
        overrides = self.pretrain.then if self.pretrain else {}
        if invalid := overrides.keys() - (type(learner).model_fields.keys() - Learner.model_fields.keys()):
            raise ValueError(
                f"task.pretrain.then sets {', '.join(sorted(invalid))}, which this learner cannot change; "
                "remove that override or choose another learner"
            )
        return type(learner).model_validate(dict(learner) | overrides) if overrides else learner

    def run(self, learner: Learner, seeds: Sequence[int]) -> list[Result]:
        training = self.start_training(learner, seeds)
        curves = training.build_curves(training.train_and_test())
        results = training.batch.collect_results(curves, [training.extras for _ in seeds])
        if needs_verification(training.batch):
            record_actions(training.batch, training.sample_inputs(SAMPLE_COUNT), results)
        return results

    def start_training(self, learner: Learner, seeds: Sequence[int]) -> Training:
        """Create a training session for `seeds`, after any warm start (`resume`, `start_from` or `pretrain`)."""
        if self.resume:
            return self.load_run(self.resume).retrain(len(seeds)).continue_training(self, seeds)
        training = Training(self, self.create_initial_batch(learner, seeds))
        if self.pretrain:
            pretraining_task = self._create_pretraining_task(self.pretrain)
            policy, training.extras = pretraining_task.find_best_policy(learner, range(self.pretrain.runs))
            training.batch.restore(policy)
        return training

    def retrain(self, run: Trained, lanes: int) -> Training:
        training = self.start_training(run.learner, [run.seed] * lanes)
        run.require_same_curve(
            training.build_curves(itertools.islice(training.train_and_test(), run.checkpoint_index + 1))[0]
        )
        return training

    def find_checkpoint_index(self, run: Trained) -> int:
        if run.checkpoint == "best":
            return int(score_difference(run.curve).argmax())
        if run.checkpoint not in (times := [str(games) for games in run.times]):
            choices = ", ".join(times if len(times) < 5 else [*times[:2], "…", times[-1]])
            raise ValueError(f"{run.name} is no checkpoint: write @best, or the games before a test phase ({choices})")
        return times.index(run.checkpoint)

    def find_best_policy(self, learner: Learner, seeds: Sequence[int]) -> tuple[Arrays, Arrays]:
        """Train `seeds`, and find the first test phase that has the highest score difference of any seed.

        Returns:
            Its policy, and its origin: `source_seed`, `source_games` and `source_score`.
        """
        training, best_difference = self.start_training(learner, seeds), -math.inf
        for test in training.train_and_test():
            lane = int((differences := score_difference(test))[: len(seeds)].argmax())
            if differences[lane] > best_difference:
                best_difference, policy = differences[lane], training.batch.policy(lane)
                origin = {
                    "source_seed": np.array(seeds[lane]),
                    "source_games": np.array(test["games"][lane]),
                    "source_score": np.array([test[column][lane] for column in GOAL_COLUMNS]),
                }
        return policy, origin

    def evaluate(
        self, trained: Trained, seeds: Sequence[int], opponent: Trained | None = None
    ) -> list[dict[str, float]]:
        """Play one test phase for each seed.

        Args:
            trained: The home team.
            seeds: The seeds of the test phases.
            opponent: A trained team that replaces `task.opponent`.

        Returns:
            For each seed, a row of the curve: games, goals and action frequencies.
        """
        self.require_compatible(trained)
        rows = [
            {name: column[lane].item() for name, column in test.items()}
            for batch_seeds in split_seeds(seeds)
            for test in [Games(self, trained.create_batch(batch_seeds), opponent).run_test_phase(trained.time)]
            for lane in range(len(batch_seeds))
        ]
        for seed, row in zip(seeds, rows, strict=True):
            score = [row[column] for column in GOAL_COLUMNS]
            if not opponent and (mismatch := self._describe_score_mismatch(trained, seed, score)):
                log.warning("%s", mismatch)
        return rows

    def replay(self, trained: Trained, steps: int | None = None, seed: int | None = None) -> Scene:
        """Return the first game of a test phase as a scene. The other games are played too, to verify the score.

        Args:
            trained: The home team.
            steps: The maximum number of time steps to show; by default the full game.
            seed: The seed of the test phase; by default the run's own.

        Raises:
            ValueError: The score differs from the one that the run recorded for this test phase.
        """
        self.require_compatible(trained)
        seed = trained.seed if seed is None else seed
        games = Games(self, trained.create_batch([seed]))
        pitch = games.create_test_pitch(trained.time)
        players, ball, score = zip(
            *map(take_snapshot, games.iterate_test_game(pitch, steps or self.steps)), strict=True
        )
        goals = [pitch["goals"].copy(), *(games.play_game(pitch, learning=False) for _ in range(self.test_games - 1))]
        total = np.sum(goals, axis=0)[:, 0].tolist()
        if mismatch := self._describe_score_mismatch(trained, seed, total):
            raise ValueError(f"{mismatch}. With another seed= it plays a game that is not checked")
        scene = create_game_scene(players, ball, score, describe_opponent(self.opponent))
        return replace(scene, description=describe_clip(score, self.steps, self.test_games, total))

    def _describe_score_mismatch(self, trained: Trained, seed: int, score: list[int]) -> str:
        """Return a message if this repeated a test phase of `trained` with another score, and otherwise ""."""
        if not trained.curve or seed != trained.seed or self.model_dump() != trained.task.model_dump():
            return ""
        if score == (recorded := [trained.curve[column][trained.checkpoint_index] for column in GOAL_COLUMNS]):
            return ""
        return (
            "the test phase ends {}-{}, but the run recorded {}-{}. ".format(*score, *recorded)
            + "Its code has changed, its `policy` leaves something out, or it tests with its own random generator"
        )

    def _create_pretraining_task(self, pretrain: Pretraining) -> Self:
        return self.model_copy(update={"pretrain": None, "games": pretrain.games, "test_every": pretrain.test_every})
