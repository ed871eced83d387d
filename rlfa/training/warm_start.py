"""Tasks whose training can start from a stored run: the settings `task.resume` and `task.start_from`."""

import re
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from rlfa.interface import Learner
from rlfa.training.batch import Batch
from rlfa.training.policy_verification import INPUTS, verify_policy
from rlfa.training.serialization import FindRun, load_trained
from rlfa.training.trained import RestorableTask, Trained


def _parse_run_name(name: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{16,32}(-[0-9]+)?(@\w+)?", name := name.strip().lower()):
        raise ValueError("it must be the id of a stored run, such as 0123456789abcdef-3 or 0123456789abcdef-3@best")
    return name


RunName = Annotated[str, AfterValidator(_parse_run_name)]  # ID or ID@CHECKPOINT
# The default of a rarely used setting: while it is None, the stored settings do not list it.
OMITTED_IF_NONE = Field(None, exclude_if=lambda value: value is None)


class ResumableTask(RestorableTask):
    """A task whose settings may reference stored runs, which it loads on demand."""

    warm_start_settings: ClassVar[tuple[str, ...]] = ("resume", "start_from")

    resume: Annotated[
        RunName | None,
        Field(description="Id of a stored run to continue, with its agent's full state, such as counts and models."),
    ] = OMITTED_IF_NONE
    start_from: Annotated[
        RunName | None,
        Field(description="Id of a stored run whose policy initializes a new agent, whose settings may differ."),
    ] = OMITTED_IF_NONE

    _find_run: FindRun | None = PrivateAttr(None)
    _loaded_runs: dict[str, Trained] = PrivateAttr(default_factory=dict)

    def model_post_init(self, find_run: FindRun | None) -> None:
        """Keep the validation context of `instantiate_settings`."""
        if self.get_run_names():  # so that all other tasks are equal when their settings are
            self._find_run = find_run

    @model_validator(mode="after")
    def _check_single_warm_start(self) -> Self:
        if len(names := [name for name, value in self if name in self.warm_start_settings and value]) > 1:
            raise ValueError(f"{' and '.join(names)} are both set, but training has one starting point; set only one")
        return self

    def get_run_names(self) -> dict[str, str]:
        """Return the names of the referenced runs, by setting."""
        return {setting: name for setting, name in (("resume", self.resume), ("start_from", self.start_from)) if name}

    def get_referenced_runs(self) -> dict[str, Trained]:
        return {setting: self.load_run(name) for setting, name in self.get_run_names().items()}

    def load_run(self, name: str) -> Trained:
        """Load and cache the run `name`, which is ID or ID@CHECKPOINT."""
        if self._find_run is None:
            raise ValueError(f"this task was made without a store in which to find {name}; use `pipeline.configure`")
        if name not in self._loaded_runs:
            # Checkpoints share their run's task, so that in a chain of references each run is retrained only once.
            run_id, separator, checkpoint = name.partition("@")
            self._loaded_runs[name] = (
                self.load_run(run_id).at(checkpoint) if separator else load_trained(name, self._find_run)
            )
        return self._loaded_runs[name]

    def check(self, learner: Learner) -> None:
        if not (name := self.resume or self.start_from):
            return
        run = self.load_run(name)
        self.require_compatible(run)
        if type(learner) is not type(run.learner) or not isinstance(run.task, ResumableTask):
            raise ValueError(f"{name} was trained by {type(run.learner).__name__}, not {type(learner).__name__}")
        old = run.task.adapt_learner(run.learner).model_dump(mode="json")
        new = self.adapt_learner(learner).model_dump(mode="json")
        fixed_keys = old if self.resume else Learner.model_fields  # the base class's change what a policy means
        if mismatches := [f"learner.{key}={old[key]}" for key in fixed_keys if old[key] != new[key]]:
            advice = "; task.start_from gives its policy to a learner with other settings" if self.resume else ""
            raise ValueError(f"{name} was trained with {', '.join(mismatches)}, and needs the same{advice}")

    def require_compatible(self, run: Trained) -> None:
        """Raise ValueError unless the policy of `run` has this task's players, inputs and actions."""
        if run.task.name != self.name:
            raise ValueError(f"{run.name} was trained on the task {run.task.name}, not {self.name}")
        old, new = run.task.problem(run.learner), self.problem(run.learner)
        if old.players != new.players:
            raise ValueError(f"{run.name} is a team of {old.players}, but the task has teams of {new.players}")
        if old.inputs != new.inputs or old.actions != new.actions:
            raise ValueError(
                f"{run.name} takes {old.inputs} inputs and has {old.actions} actions, "
                f"but the task has {new.inputs} and {new.actions}"
            )
        if not np.array_equal([old.low, old.high], [new.low, new.high]) or old.value_counts != new.value_counts:
            raise ValueError(f"{run.name} was trained on inputs with other ranges or categories than this task's")

    def estimate_retraining_seconds(self, seed_count: int) -> float:
        """Return the approximate CPU time to retrain the run of `resume` in `seed_count` lanes, or 0 if it is unset."""
        run = self.load_run(self.resume) if self.resume else None
        return run.task.estimated_seconds(run.learner, seed_count) if run else 0

    def shortened(self) -> Self:
        return self.model_copy(update=dict.fromkeys(self.warm_start_settings))

    def create_initial_batch(self, learner: Learner, seeds: Sequence[int]) -> Batch:
        """Return the batch that training starts with: untrained, or with the policy of `start_from`."""
        batch = self.create_batch(learner, seeds)
        if self.start_from:
            run = self.load_run(self.start_from)
            if INPUTS in run.policy:  # with the run's own settings, but these seeds, on which `build` may depend
                verification_batch = self.create_batch(run.learner, seeds)
                verification_batch.restore(run.policy)
                verify_policy(verification_batch, run.policy, run.name)
            batch.restore(run.policy)
        return batch
