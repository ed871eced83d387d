"""rlfa against what a user could install instead, in steps for each second of CPU time, compilation excluded.

The peers live in an environment of their own, because gymnax needs an older Gymnasium:

    uv venv /tmp/peers-venv
    uv pip install --python /tmp/peers-venv/bin/python gymnax==1.1.0 robosoc2d==1.0.0
    python tests/benchmarks/peers.py /tmp/peers-venv/bin/python

On Mountain Car all run the same Sarsa(λ), and each prints its last episodes' length to show that it learned.
robosoc2d has other rules and richer physics, so there the work is only alike: players who chase a ball and shoot.
From Python, its one game calls a method for each home player; ours are 256 pitches at once, or one through PettingZoo.
"""

import json
import subprocess
import sys
import time

import numpy as np

TILES, TILINGS, RATE, DECAY, EPISODES, MAX_STEPS = 8, 10, 0.5, 0.9, 100, 10_000
LOW, HIGH = np.array([-1.2, -0.07]), np.array([0.5, 0.07])
SHIFTS = np.arange(TILINGS)[:, None] * np.array([1, 3]) % TILINGS / TILINGS
CELLS = TILINGS * (TILES + 1) ** 2


def find_active_tiles(state, xp=np):
    coordinates = ((state - LOW) * (TILES / (HIGH - LOW)) + SHIFTS).astype(int).clip(0, TILES)
    return (xp.arange(TILINGS) * (TILES + 1) + coordinates[:, 0]) * (TILES + 1) + coordinates[:, 1]


def measure_gymnasium_car(seeds):
    import gymnasium

    environment, lengths = gymnasium.make("MountainCar-v0", max_episode_steps=MAX_STEPS), np.zeros((seeds, EPISODES))
    start = time.process_time()
    for seed in range(seeds):
        weights = np.zeros((CELLS, 3))
        for episode in range(EPISODES):
            tiles, traces = find_active_tiles(environment.reset(seed=1000 * seed + episode)[0]), np.zeros_like(weights)
            action, done = weights[tiles].sum(0).argmax(), False
            while not done:
                traces *= DECAY
                traces[tiles] = 0
                traces[tiles, action] = 1
                expected = weights[tiles, action].sum()
                state, reward, terminated, truncated, _ = environment.step(action)
                tiles, done = find_active_tiles(state), terminated or truncated
                values = weights[tiles].sum(0)
                action = values.argmax()
                weights += RATE / TILINGS * (reward + values[action] * (not terminated) - expected) * traces
                lengths[seed, episode] += 1
    return lengths.sum() / (time.process_time() - start), lengths[:, -10:].mean()


def measure_gymnax_car(seeds, steps=18_000):
    """About as many steps as 100 episodes take."""
    import gymnax
    import jax
    import jax.numpy as jnp

    environment, parameters = gymnax.make("MountainCar-v0")
    parameters = parameters.replace(max_steps_in_episode=MAX_STEPS)

    def step(carry, key):
        weights, traces, tiles, action, state = carry
        traces = (DECAY * traces).at[tiles].set(jax.nn.one_hot(action, 3))
        observation, state, reward, terminated, truncated, _ = environment.step(key, state, action, parameters)
        next_tiles, done = find_active_tiles(observation, jnp), terminated | truncated
        values = weights[next_tiles].sum(0)
        error = reward + values.max() * ~done - weights[tiles, action].sum()
        return (weights + RATE / TILINGS * error * traces, traces * ~done, next_tiles, values.argmax(), state), done

    def train(key):
        observation, state = environment.reset(key, parameters)
        start = jnp.zeros((CELLS, 3)), jnp.zeros((CELLS, 3)), find_active_tiles(observation, jnp), jnp.int32(0), state
        return jax.lax.scan(step, start, jax.random.split(key, steps))[1]

    keys = jax.random.split(jax.random.key(0), seeds)
    compiled = jax.jit(jax.vmap(train)).lower(keys).compile()
    start = time.process_time()
    ends = np.array(compiled(keys))
    return seeds * steps / (time.process_time() - start), 1 / ends[:, -2000:].mean()


def measure_robosoc2d(team_size, from_python):
    import robosoc2d

    class Runner:
        def step(self, environment, pitch, settings, team, opponents):
            return robosoc2d.ACTION_DASH, 0.0, 0.06, 0.0

    seed, steps, start = 0, 0, time.process_time()
    while time.process_time() - start < 0.3:
        home, seed = [Runner() for _ in range(team_size * from_python)], seed + 1
        game = robosoc2d.build_simpleplayer_simulator(home, team_size - len(home), [], team_size, "a", "b", seed)
        robosoc2d.simulator_play_game(game)
        steps += robosoc2d.simulator_get_game_state(game)[0].tick
        robosoc2d.simulator_delete(game)
    return 2 * team_size * steps / (time.process_time() - start), None


def time_training(seeds, *overrides):
    from pipeline.workflows.notebook import configure
    from rlfa import train

    pairing = configure(*overrides)
    list(train(*pairing, [0]))  # loads the kernels
    start = time.process_time()
    return list(train(*pairing, range(seeds))), time.process_time() - start


def measure_rlfa_car(seeds):
    settings = {"tiles": TILES, "tilings": TILINGS, "learning_rate": RATE, "trace_decay": DECAY}
    overrides = [f"learner.{key}={value}" for key, value in settings.items()]
    results, seconds = time_training(seeds, "task=mountain_car", "learner=tile_sarsa", *overrides)
    lengths = np.array([result.curve["steps"] for result in results])
    return lengths.sum() / seconds, lengths[:, -10:].mean()


def measure_rlfa_games(team_size, seeds, games=20, steps=5000):
    protocol = "task.games=0", f"task.test_games={games}", f"task.steps={steps}", f"task.team_size={team_size}"
    _, seconds = time_training(seeds, "learner=go", "task.opponent=0", *protocol)
    return 2 * team_size * steps * games * seeds / seconds, None


def measure_rlfa_pitches(team_size, count=256, steps=500):
    from pipeline.environments import soccer_pitches

    pitches, actions = soccer_pitches(count, team_size=team_size, opponent=0), np.zeros((count, team_size), int)
    pitches.reset(0)
    pitches.step(actions)
    start = time.process_time()
    for _ in range(steps):
        pitches.step(actions)
    return 2 * team_size * steps * count / (time.process_time() - start), None


def measure_rlfa_pettingzoo(team_size, steps=5000):
    from pipeline.environments import soccer_env

    environment = soccer_env(team_size=team_size, opponent=0, steps=steps)
    actions = dict.fromkeys(environment.possible_agents, 0)
    for _ in range(2):  # the first game loads the kernels
        environment.reset(seed=0)
        start = time.process_time()
        while environment.agents:
            environment.step(actions)
    return 2 * team_size * steps / (time.process_time() - start), None


COMPARISONS = {
    "Gymnasium and NumPy, 1 seed": ((measure_gymnasium_car, 1), (measure_rlfa_car, 1)),
    "Gymnasium and NumPy, 4 seeds": ((measure_gymnasium_car, 4), (measure_rlfa_car, 4)),
    **{
        f"gymnax, {seeds} seed{'s' * (seeds > 1)}": ((measure_gymnax_car, seeds), (measure_rlfa_car, seeds))
        for seeds in (1, 16, 128)
    },
    **{
        f"robosoc2d, {size} a side, {seeds} seed{'s' * (seeds > 1)}": (
            (measure_robosoc2d, size, False),
            (measure_rlfa_games, size, seeds),
        )
        for size in (1, 11)
        for seeds in (1, 16)
    },
    **{
        f"robosoc2d, {size} a side, Python, {way}": ((measure_robosoc2d, size, True), (rlfa_rate, size))
        for way, rlfa_rate in (("batched", measure_rlfa_pitches), ("PettingZoo", measure_rlfa_pettingzoo))
        for size in (1, 11)
    },
}


def measure(comparison, side):
    function, *arguments = COMPARISONS[comparison][side]
    return function(*arguments)


def main(peers_python):
    print(f"{'million steps or player-steps a second':42}{'peer':>8}{'rlfa':>8}{'ratio':>8}   last episodes")
    for comparison in COMPARISONS:
        child = subprocess.run([peers_python, __file__, "--peer", comparison], stdout=subprocess.PIPE, check=True)
        (peer_rate, peer_length), (rlfa_rate, rlfa_length) = (
            json.loads(child.stdout.splitlines()[-1]),
            measure(comparison, 1),
        )
        lengths = f"   {peer_length:.0f} and {rlfa_length:.0f} steps" if rlfa_length else ""
        print(
            f"{comparison:42}{peer_rate / 1e6:8.2f}{rlfa_rate / 1e6:8.2f}{rlfa_rate / peer_rate:8.1f}{lengths}",
            flush=True,
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--peer", comparison]:
            print(json.dumps(measure(comparison, 0)))
        case [peers_python]:
            main(peers_python)
        case _:
            sys.exit(__doc__)
