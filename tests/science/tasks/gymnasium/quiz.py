"""Environments with one question an episode. The correct answer earns 1."""

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import NormalizeObservation

from pipeline.environments import make_task


class Quiz(gymnasium.Env):
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.question, self.answer = self.draw_question()
        return self.question, {}

    def step(self, action):
        return self.question, int(action == self.answer), True, False, {}


class Flashcards(Quiz):
    """The answer is the parity of the card's set bits, so neighbouring cards tell nothing about it."""

    def __init__(self, card_count, use_global_generator=False):
        self.observation_space = spaces.Discrete(card_count, start=5)
        self.card_count, self.use_global_generator = card_count, use_global_generator

    def draw_question(self):
        card = int(self.card_count * (np.random if self.use_global_generator else self.np_random).random())
        return 5 + card, card.bit_count() % 2


class Gauge(Quiz):
    """The answer is whether the last of the dials is past 35% of its range. The others do not move."""

    def __init__(self, dial_count=1, origin=0.0, width=1.0):
        self.observation_space = spaces.Box(origin, origin + width, (dial_count,), float)
        self.fractions, self.origin, self.width = np.zeros(dial_count), origin, width

    def draw_question(self):
        self.fractions[-1] = self.np_random.random()
        return self.origin + self.width * self.fractions, self.fractions[-1] > 0.35


gymnasium.register("Flashcards-v0", Flashcards)
gymnasium.register("Gauge-v0", Gauge)
gymnasium.register("NormalizedGauge-v0", lambda: NormalizeObservation(Gauge(origin=40.0, width=8.0)))


def make_quiz(name, episodes, bounds=None, **options):
    return make_task("gymnasium", id=f"{name}-v0", episodes=episodes, bounds=bounds, options=options)
