"""The protocol of training games and test phases (Wiering, 7.4.3 and 7.4.4)."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rlfa.interface import Arrays
from rlfa.simd import LANES
from rlfa.simd.streams import StreamPurpose
from rlfa.tasks.soccer.game import draw_lead_in, play_steps, start_game
from rlfa.tasks.soccer.match_setup import MatchSetup, create_team
from rlfa.tasks.soccer.measures import GOAL_COLUMNS
from rlfa.tasks.soccer.rules import ACTIONS, Pitch
from rlfa.training.batch import Batch
from rlfa.training.trained import Trained


class Games:
    """Plays games between a batch of teams and their opponent.

    Each test phase has its own random streams. So the test interval does not change what is learned, and a stored
    policy is enough to repeat a test phase.

    Args:
        task: The settings.
        batch: The home teams.
        opponent: A trained team that replaces `task.opponent`.
    """

    def __init__(self, task: MatchSetup, batch: Batch, opponent: Trained | None = None) -> None:
        self.task, self.batch = task, batch
        self._home, self._away = create_team(batch), task.create_opposition(len(batch.seeds), opponent)

    def run_test_phase(self, games: int) -> Arrays:
        """Play the test phase that follows `games` training games.

        Returns:
            The curve's columns, each indexed by lane: games, goals, and the frequency of each action.
        """
        pitch = self.create_test_pitch(games)
        goals, actions = np.zeros((2, LANES), int), np.zeros((len(ACTIONS), LANES), int)
        for _ in range(self.task.test_games):
            goals += self.play_game(pitch, learning=False)
            actions += pitch["action_counts"]
        frequencies = actions / (self.task.test_games * self.task.steps * self.task.team_size)
        columns = zip((*GOAL_COLUMNS, *ACTIONS), (*goals, *frequencies.round(4)), strict=True)
        return {"games": np.full(LANES, games), **dict(columns)}

    def create_test_pitch(self, games: int) -> Pitch:
        """Create the pitch of the test phase that follows `games` training games."""
        return self.task.create_pitch(self.batch.seeds, StreamPurpose.TESTING, games)

    def iterate_test_game(self, pitch: Pitch, steps: int) -> Iterator[Pitch]:
        """Play a test game. Yield `pitch` at lane 0's kick-off, and after each of its first `steps` time steps."""
        step_count = self.begin_game(pitch, learning=False)
        self.play_steps(pitch, int(pitch["lead_in"][0]), learning=False)
        yield pitch
        for _ in range(min(steps, self.task.steps)):
            self.play_steps(pitch, 1, learning=False)
            yield pitch
        self.play_steps(pitch, step_count - int(pitch["clock"]), learning=False)

    def sample_inputs(self, sample_count: int) -> np.ndarray:
        """Return `inputs[sample, input, lane]` at even intervals of a test game."""
        pitch, samples = self.create_test_pitch(0), []
        self.begin_game(pitch, learning=False)
        for _ in range(sample_count):
            self.play_steps(pitch, max(1, self.task.steps // sample_count), learning=False)
            samples.append(self.batch.turn.inputs.copy())
        return np.array(samples)

    def play_game(self, pitch: Pitch, learning: bool) -> np.ndarray:
        """Play one game on `pitch`, and return its goals, `[team, lane]`.

        Raises:
            ValueError: The agent selected an invalid action.
        """
        self.play_steps(pitch, self.begin_game(pitch, learning), learning)
        if pitch["action_counts"].sum() != LANES * self.task.steps * self.task.team_size:
            raise ValueError(
                f"actions must be from 0 to {len(ACTIONS) - 1}, but the agent selected a value outside that range"
            )
        return pitch["goals"].copy()

    def begin_game(self, pitch: Pitch, learning: bool) -> int:
        """Start a game, and return the number of time steps until every lane has finished it."""
        start_game(pitch)
        if learning:  # no lead-in, because the agent would learn from it
            return self.task.steps
        draw_lead_in(pitch, self.task.test_lead_in)
        return self.task.steps + self.task.test_lead_in

    def play_steps(self, pitch: Pitch, steps: int, learning: bool) -> None:
        self.batch.call(self._away.call, play_steps, pitch, self._home, self._away.team, steps, learning)


class Training(Games):
    """The training session of a batch of teams that have already played `previous_games` training games."""

    def __init__(self, task: MatchSetup, batch: Batch, previous_games: int = 0) -> None:
        super().__init__(task, batch)
        self.games_played = self._previous_games = previous_games
        self.extras: Arrays = {}
        self._pitch = task.create_pitch(
            batch.seeds, StreamPurpose.TRAINING, *([previous_games] if previous_games else [])
        )

    def train_and_test(self) -> Iterator[Arrays]:
        """Train to each checkpoint in turn, and yield the result of its test phase."""
        for games in self.task.checkpoints:
            self.train_until(self._previous_games + games)
            yield self.run_test_phase(self.games_played)

    def train_until(self, games: int) -> None:
        """Play training games until their total is `games`."""
        for game in range(self.games_played, games):
            self._set_progress(game)
            self.batch.end_game(self.play_game(self._pitch, learning=True))
        self.games_played = games
        self._set_progress(games)

    def build_curves(self, tests: Iterable[Arrays]) -> list[Arrays]:
        """Convert the results of test phases into one curve for each seed."""
        rows = list(tests)
        table = {name: np.stack([test[name] for test in rows], axis=1) for name in rows[0]}
        return [{name: column[lane] for name, column in table.items()} for lane in range(len(self.batch.seeds))]

    def continue_training(self, task: MatchSetup, seeds: Sequence[int]) -> Training:
        """Return a session that trains the same teams on `task`. A lane with an unchanged seed keeps its streams."""
        unchanged_lanes = np.flatnonzero(np.equal(seeds, self.batch.seeds))
        self.batch.seeds = seeds
        training = Training(task, self.batch, self.games_played)
        training._pitch["streams"][:, unchanged_lanes] = self._pitch["streams"][:, unchanged_lanes]
        training._pitch["order_stream"] = self._pitch["order_stream"]
        return training

    def _set_progress(self, games: int) -> None:
        self.batch.turn.progress[:] = games / max(self._previous_games + self.task.games, 1)
