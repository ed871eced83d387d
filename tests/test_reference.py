"""The reference report stands as long as the code gives its values, whatever the code's hash."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from pipeline.config.request import read_request
from pipeline.plan import plan_sweep
from pipeline.schema.paths import REFERENCE_DATA_DIRECTORY
from pipeline.workflows.load import attach_reference_curves
from rlfa.tasks.soccer.task import Soccer
from rlfa.training import train
from tests.pipeline.harness import ROOT

REPORT_DIRECTORY = REFERENCE_DATA_DIRECTORY.parent


@cache
def load_reference():
    return attach_reference_curves(plan_sweep(read_request(["scale=reference"]))).configurations


def assert_reproducible(configuration, seconds, monkeypatch):
    """Retrain the last seed, for all its test phases or as many as fit in about `seconds` of CPU time."""
    run = configuration.runs[-1]
    points = len(run.curve[configuration.axis])
    if isinstance(configuration.pairing[0], Soccer) and seconds < run.cpu_seconds:
        points = min(points, max(2, int(points * seconds / run.cpu_seconds)))
        monkeypatch.setattr(Soccer, "checkpoints", configuration.pairing[0].checkpoints[:points])
    (retrained,) = train(*configuration.pairing, [run.seed])
    monkeypatch.undo()
    assert list(retrained.curve) == list(run.curve)
    for name, column in run.curve.items():
        np.testing.assert_array_equal(retrained.curve[name], column[:points], f"{configuration.command}: {name}")


def test_it_holds_every_run_of_its_scale():
    assert [each.command for each in load_reference() if len(each.runs) < len(each.seeds)] == []


def load_table(name):
    return pd.read_csv(REPORT_DIRECTORY / f"tables/{name}.csv")


def load_verdicts():
    """Return the verdicts on the printed methods, and those on the conditioned variant."""
    variant = pd.concat(load_table(f"published_{kind}-cmac_model_conditioned") for kind in ("numbers", "claims"))
    return pd.read_csv(REPORT_DIRECTORY / "verdicts.csv"), variant


def test_the_readme_gives_its_counts():
    readme, (verdicts, variant) = (ROOT / "README.md").read_text("utf-8"), load_verdicts()
    cells = pd.concat(load_table(f"table_7_{number}") for number in (1, 2))
    rows = {"7.2": cells[cells.variant.eq(False)]}
    for kind in ("number", "claim"):
        rows[f"ublished {kind}s"] = verdicts[verdicts.kind == kind]
        rows[f"CMAC models: {kind}s"] = variant[variant.kind == kind]
    for name, found in rows.items():
        counts = ((found.verdict == verdict).sum() for verdict in ("consistent", "inconsistent", "inconclusive"))
        assert "{} | {} | {} | {} |".format(name, *counts) in readme
    consistent = verdicts[verdicts.verdict == "consistent"]
    assert f"{consistent.fitted.sum()} of the {len(consistent)} consistent verdicts are fits" in readme
    variant_cells = variant[variant["item"].str.match(r"cmac_model_[13]_v_")].set_index("item")
    assert f"it scores {variant_cells.ours['cmac_model_1_v_0.75-cmac_model_conditioned']}," in readme
    assert f"published winner in {variant_cells.same_winner.sum()} of {len(variant_cells)} cells" in readme
    assert f"on {len({run.id for each in load_reference() for run in each.runs}):,} runs" in readme


def test_its_verdicts_are_firm_and_each_open_claim_says_what_would_settle_it():
    verdicts = pd.concat(load_verdicts())
    assert not verdicts.provisional.any() and not verdicts.outdated.any()
    page = (REPORT_DIRECTORY / "README.md").read_text("utf-8")
    outlooks = re.findall(r"inconclusive.*(?:would|unlikely to) settle it", page)
    assert len(outlooks) == (verdicts.verdict == "inconclusive").sum()


def test_it_is_small_enough_to_commit():
    assert sum(file.stat().st_size for file in REPORT_DIRECTORY.rglob("*") if file.is_file()) < 15e6


def test_the_challenger_is_ahead_in_every_column():
    rows = pd.concat(load_table(f"challenge-last_scores_{size}") for size in (1, 3)).query("learner == 'Challenger'")
    assert (rows.difference_low > rows.best_published).tolist() == [True] * 10


def test_the_cheapest_configuration_of_each_learner_and_task(monkeypatch):
    by_descending_cost = sorted(load_reference(), key=lambda each: -each.runs[-1].cpu_seconds)
    sample = {(each.task, each.learner): each for each in by_descending_cost if not each.setting("task.pretrain")}
    assert len(sample) >= 14
    for configuration in sample.values():
        assert_reproducible(configuration, 0.05, monkeypatch)


@pytest.mark.slow
def test_the_start_of_every_configuration(monkeypatch):
    for configuration in {each.id: each for each in load_reference()}.values():
        assert_reproducible(configuration, np.inf if configuration.setting("task.pretrain") else 0, monkeypatch)
