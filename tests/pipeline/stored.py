"""Plans sweeps and stores their results without Ray, for tests of the later stages."""

from pipeline.config.request import read_request
from pipeline.execute import find_missing_work
from pipeline.plan import plan_sweep
from pipeline.store import Store
from rlfa.training import train
from rlfa.training.batch import split_seeds
from tests.pipeline.harness import USER_CONFIG_DIRECTORY


def plan_from_overrides(*overrides, config_directories=(USER_CONFIG_DIRECTORY,)):
    return plan_sweep(read_request(overrides, config_directories))


def plan_configurations(*overrides, **options):
    return plan_from_overrides(*overrides, **options).configurations


def fill_store(output, *overrides, **options):
    """Store all of a sweep's results, and return the store and the configurations."""
    store, rows = Store(output), plan_configurations(*overrides, **options)
    for configuration, seeds in find_missing_work(rows, store):
        for batch in split_seeds(seeds):
            store.save(configuration, list(train(*configuration.pairing, batch)), {"numpy": "2.4"})
    return store, rows
