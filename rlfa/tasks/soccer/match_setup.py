"""The settings of soccer, and the pitch and the two teams that they define."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self, cast

import numpy as np
from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from rlfa.settings import PositiveCount, Settings, UnitInterval
from rlfa.simd import LANES
from rlfa.simd.streams import StreamPurpose, create_streams
from rlfa.simd.vectors import copy_aligned, zeros
from rlfa.tasks.soccer.game import Team
from rlfa.tasks.soccer.rules import LENGTH, MAX_TEAM_SIZE, PITCH, WALL_GAP, WIDTH, Pitch
from rlfa.tasks.soccer.teams import AwayTeam, LearningTeam, ScriptedTeam
from rlfa.training.batch import Batch
from rlfa.training.trained import Trained
from rlfa.training.warm_start import OMITTED_IF_NONE, ResumableTask, RunName

NAMED_OPPONENTS = {"no": None, "none": None, "bro": 1.0, "go": 0.0}

Scalar = float | bool | str
Distance = Annotated[float, Field(gt=0, le=0.2)]
Position = tuple[
    Annotated[float, Field(ge=WALL_GAP, lt=LENGTH / 2)],
    Annotated[float, Field(ge=WALL_GAP, le=WIDTH - WALL_GAP)],
]


def _parse_opponent(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    if value is False:  # YAML parses an unquoted NO as false
        return None
    try:
        return validate(NAMED_OPPONENTS.get(value.strip().lower(), value) if isinstance(value, str) else value)
    except ValidationError:
        raise ValueError("it must be a share of random actions from 0 to 1, NO, BRO, GO or a stored run's id") from None


def create_team(batch: Batch) -> Team:
    """Return the team that plays for the agent of `batch`. A scripted agent is a team already."""
    if not hasattr(batch.agent, "act"):
        return cast(Team, batch.agent)
    return LearningTeam(batch.compiled_agent, batch.turn, batch.learner.squash_inputs)


class Opposition(NamedTuple):
    """The away team, and the batch of its agent if it has one."""

    team: Team
    batch: Batch | None = None

    def call(self, function: Callable[..., Any], *args: object) -> Any:
        """Run a kernel in which this team plays, and re-raise any exception of its agent."""
        return self.batch.call(function, *args) if self.batch else function(*args)


class Pretraining(Settings):
    """Runs whose best checkpoint is the initial policy. Every batch trains them again."""

    runs: Annotated[int, Field(ge=1, le=LANES, description="Number of pretraining runs, with seeds from 0.")]
    games: Annotated[PositiveCount, Field(description="Number of training games in each pretraining run.")]
    test_every: Annotated[PositiveCount, Field(description="Training games between test phases in pretraining.")]
    then: dict[str, Scalar | tuple[Scalar, ...]] = Field(
        default_factory=dict, description="Overrides of the learner's settings that apply after pretraining."
    )


class MatchSetup(ResumableTask):
    """The part of `Soccer` on which the training protocol depends."""

    warm_start_settings = (*ResumableTask.warm_start_settings, "pretrain")

    team_size: Annotated[int, Field(ge=1, le=MAX_TEAM_SIZE, description="Number of players in each team.")]
    opponent: Annotated[
        UnitInterval | RunName | None,
        WrapValidator(_parse_opponent),
        Field(
            description="The away team: a scripted team's probability of a random action (1 is BRO, 0 is GO), "
            "NO for a team that does not move, or the id of a stored run."
        ),
    ]
    inputs: Annotated[
        Literal["basic", "extended"],
        Field(description="Observation: basic has 14 inputs; extended adds each other player's distance and angle."),
    ]
    games: Annotated[int, Field(ge=0, le=1_000_000, description="Number of training games.")]
    test_every: Annotated[PositiveCount, Field(description="Evaluation interval: training games between test phases.")]
    test_games: Annotated[PositiveCount, Field(description="Number of games in a test phase, without learning.")]
    steps: Annotated[PositiveCount, Field(description="Number of time steps in a game.")]
    collide_at: Annotated[Distance, Field(description="Centre-to-centre distance at which two players collide.")]
    collect_at: Annotated[Distance, Field(description="Centre-to-centre distance at which a player takes a free ball.")]
    aim_tolerance: Annotated[
        float, Field(ge=1e-5, le=1, description="Angle in radians within which GO counts as facing its target.")
    ]
    resting_ball_has_heading: Annotated[
        bool,
        Field(description="Whether a resting ball keeps the heading of its last shot. If not, angles from it are 0."),
    ]
    test_lead_in: Annotated[
        int,
        Field(
            ge=0,
            le=10_000,
            description="Maximum random delay, in time steps, before a test game. It varies the turn order by seed.",
        ),
    ]
    formation: Annotated[
        tuple[Position, ...],
        Field(
            max_length=MAX_TEAM_SIZE,
            description="Kick-off positions [x, y] of the home team, which uses the first team_size of them. "
            "The away team mirrors them.",
        ),
    ]
    pretrain: Annotated[
        Pretraining | None, Field(description="Warm start from the best checkpoint of runs that are trained first.")
    ] = OMITTED_IF_NONE

    @model_validator(mode="after")
    def _validate_formation(self) -> Self:
        positions = self.formation[: self.team_size]
        if len(positions) < self.team_size:
            raise ValueError(
                f"task.formation has {len(positions)} positions, too few for task.team_size={self.team_size}; "
                "add positions or reduce the team size"
            )
        for first, second in itertools.combinations([*positions, *((LENGTH - x, y) for x, y in positions)], 2):
            if math.dist(first, second) < self.collide_at:
                raise ValueError(
                    f"task.formation has players collide at kick-off, at {first} and {second}; "
                    f"keep them at least task.collide_at={self.collide_at} apart"
                )
        return self

    @property
    def checkpoints(self) -> list[int]:
        """The numbers of training games after which there is a test phase."""
        return [*range(0, self.games, self.test_every), self.games]

    def create_pitch(self, seeds: Sequence[int], *stream_key: int) -> Pitch:
        """Create a record of `PITCH` with these settings.

        Args:
            seeds: The seed of each lane.
            *stream_key: Selects the random streams, such as a `StreamPurpose` and a number of games.
        """
        pitch = zeros(1, PITCH)[0]
        pitch["steps"], pitch["team_size"] = self.steps, self.team_size
        pitch["collide_at"], pitch["collect_at"] = self.collide_at, self.collect_at
        pitch["aim_tolerance"], pitch["resting_ball_has_heading"] = self.aim_tolerance, self.resting_ball_has_heading
        pitch["formation"][: len(self.formation)] = self.formation
        pitch["streams"] = create_streams(seeds, *stream_key)
        (pitch["order_stream"],) = np.random.SeedSequence([StreamPurpose.TURN_ORDER, *stream_key]).generate_state(
            1, np.uint64
        )
        return pitch

    def create_opposition(self, lane_count: int = LANES, opponent: Trained | None = None) -> Opposition:
        """Create the away team.

        Args:
            lane_count: The number of lanes in which it plays.
            opponent: A trained team that replaces `task.opponent`.
        """
        if opponent is None:
            if not isinstance(self.opponent, str):
                return Opposition(ScriptedTeam(self.opponent or 0.0, acts=self.opponent is not None))
            opponent = self.load_run(self.opponent)
        self._validate_opponent(opponent)
        team = create_team(batch := opponent.create_batch([opponent.seed] * lane_count))
        if isinstance(team, LearningTeam):
            team = AwayTeam(team, copy_aligned([self.create_pitch([0])], PITCH))
        return Opposition(team, batch)

    def _validate_opponent(self, run: Trained) -> None:
        """An opponent computes its own observations, so its `inputs` may differ from the home team's."""
        inputs = run.task.inputs if isinstance(run.task, MatchSetup) else self.inputs
        self.model_copy(update={"inputs": inputs}).require_compatible(run)
