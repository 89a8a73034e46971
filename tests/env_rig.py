"""Helpers for tests of the Gymnasium environments."""

from typing import NamedTuple

import gymnasium
import numpy as np

import simharness.envs  # noqa: F401


class Episode(NamedTuple):
    rewards: list
    observations: np.ndarray
    info: dict

    @property
    def score(self):
        return np.mean(self.rewards)


def make(name, **keys):
    return gymnasium.make(f"simharness/{name}-v0", **keys)


def play(env, policy, seed=0):
    observations, rewards = [env.reset(seed=seed)[0]], []
    while True:
        observation, reward, terminated, truncated, info = env.step(policy(observations[-1]))
        observations.append(observation)
        rewards.append(reward)
        if terminated or truncated:
            return Episode(rewards, np.array(observations), info)


def always(*action):
    return lambda _: np.array(action, np.float32)


def flown(env):
    return {label.label for label in env.unwrapped.flight().labels}


def roll_right(observation):
    """A hand on the stick, which holds 30 degrees of bank and the nose near the horizon."""
    bank, climb, roll_rate, pitch_rate = observation[[0, 1, 6, 7]]
    return np.array([0.5 - bank - 0.3 * roll_rate, 0.1 - 0.15 * climb - pitch_rate, 0, 0], np.float32)
