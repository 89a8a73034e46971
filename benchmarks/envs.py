"""Steps a second of the flying environments beside jsbgym's, resets included. Needs `pip install jsbgym`."""

import argparse
import platform
import statistics
import time

import gymnasium
import jsbgym  # noqa: F401 (registers its environments)
import numpy as np

import simharness.envs  # noqa: F401
from simharness.vehicles.loading import load_vehicle

JSBGYM = "C172-HeadingControlTask-Shaping.STANDARD-NoFG-v0"
# As jsbgym has it: JSBSim's c172p at 60 Hz, an agent at 5 Hz, and still air for a minute.
C172 = load_vehicle("c172")
C172_AT_60_HZ = C172.model_copy(update={"jsbsim": C172.jsbsim.model_copy(update={"step_rate": 60.0})})
MINUTE = {
    "vehicle": C172_AT_60_HZ,
    "start": {"heading": {"uniform": ["0 deg", "360 deg"]}},
    "steps": [{"turn": {"direction": {"choice": ["left", "right"]}, "duration": "58 s"}}],
}


def contenders():
    def fly(**keys):
        return gymnasium.make("simharness/FlyAeroplane-v0", rate=5, **keys)

    return {
        "jsbgym": gymnasium.make(JSBGYM),
        "synthetic, setpoints": fly(scenario=MINUTE),
        "jsbsim, controls": fly(scenario=MINUTE, backend="jsbsim", action="controls"),
        "jsbsim, setpoints": fly(scenario=MINUTE, backend="jsbsim"),
        "synthetic, setpoints, default scenario": fly(),
        "jsbsim, setpoints, default scenario": fly(vehicle=C172_AT_60_HZ, backend="jsbsim"),
        "synthetic, quadrotor at 10 Hz": gymnasium.make("simharness/FlyQuadrotor-v0"),
    }


def play(env, least_steps, seed):
    """Whole episodes with no action. Gives the steps a second of CPU time, and the steps in an episode."""
    action, steps, episodes = np.zeros(env.action_space.shape, env.action_space.dtype), 0, 0
    began = time.process_time()
    while steps < least_steps:
        env.reset(seed=None if episodes else seed)
        episodes, over = episodes + 1, False
        while not over:
            _, _, terminated, truncated, _ = env.step(action)
            steps, over = steps + 1, terminated or truncated
    return steps / (time.process_time() - began), steps / episodes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--steps", type=int, default=1500, help="at least, in each round")
    options = parser.parse_args()
    envs = contenders()
    for env in envs.values():
        play(env, 1, 0)  # compiles
    # In turns, so that a busy machine slows all alike.
    rounds = [{name: play(env, options.steps, n) for name, env in envs.items()} for n in range(options.rounds)]
    print(f"{platform.machine()}, Python {platform.python_version()}, medians of {options.rounds} rounds\n")
    print("| environment | steps an episode | steps a second | against jsbgym | least to most |")
    print("|---|---|---|---|---|")
    for name in envs:
        speed, length = np.median([each[name] for each in rounds], axis=0)
        ratios = [each[name][0] / each["jsbgym"][0] for each in rounds]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {name} | {length:.0f} | {speed:,.0f} | {statistics.median(ratios):.2f} | {spread} |")


if __name__ == "__main__":
    main()
