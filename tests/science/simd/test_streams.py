import numpy as np

from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.streams import (
    StreamPurpose,
    create_streams,
    draw_uniform,
    draw_uniform_in_lane,
    draw_uniform_masked,
    generators,
)
from rlfa.simd.vectors import load, store


def xoshiro128plus(s):
    """Blackman and Vigna's generator, one word at a time."""
    while True:
        yield (s[0] + s[3]) % 2**32
        t = (s[1] << 9) % 2**32
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= t
        s[3] = (s[3] << 11) % 2**32 | s[3] >> 21


@kernel
def draw_three_ways(streams, mask, lane, out):
    store(out, 0, draw_uniform(streams))
    store(out, 1, draw_uniform_masked(streams, load(mask)))
    out[2, lane] = draw_uniform_in_lane(streams, lane)


def test_each_lane_matches_scalar_xoshiro_and_advances_only_if_selected():
    streams, random = create_streams(range(LANES), StreamPurpose.TRAINING), np.random.default_rng(0)
    references = [xoshiro128plus(state) for state in streams.view(np.uint32).T.tolist()]
    out = np.zeros((3, LANES), np.float32)
    for _ in range(200):
        mask, lane = random.random(LANES) < 0.5, int(random.integers(LANES))
        draw_three_ways(streams, mask, lane, out)
        for row, lanes in enumerate((range(LANES), np.flatnonzero(mask), [lane])):
            assert out[row, lanes].tolist() == [(next(references[i]) >> 8) / 2**24 for i in lanes]


def test_a_stream_depends_on_its_seed_and_purpose_but_not_on_its_lane():
    assert create_streams([5], 0)[:, 0].tolist() == create_streams([9, 3, 5], 0)[:, 2].tolist()
    assert generators([5])[0].random() == generators([9, 5])[1].random() != generators([9])[0].random()
    purposes = [(purpose,) for purpose in StreamPurpose] + [(StreamPurpose.TESTING, games) for games in range(3)]
    states = [tuple(create_streams([seed], *purpose)[:, 0]) for seed in (0, 1, 2**32 - 1) for purpose in purposes]
    assert len(set(states)) == len(states)
