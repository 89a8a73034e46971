"""The Gymnasium environments, on the stand-ins of the live backends."""

from contextlib import closing

import crazyflie_rig
import numpy as np
import pytest
import xplane_rig
from crazyflie_rig import assert_landed_softly, no_thread_is_left, passes, scenario  # noqa: F401
from env_rig import always, flown, make, play, roll_right
from xplane_rig import CLOCK, eventually

from simharness.envs.followers import follow_aeroplane, follow_quadrotor
from simharness.errors import RigError

REST = {"hover": {"duration": "2 s"}}
V_SHAPE = scenario([REST, "v_shape", REST])
TURN = {"vehicle": "c172", "steps": [{"turn": {"direction": "right", "angle": "60 deg"}}]}


def on_crazyflie(name, rig, **keys):
    return closing(make(name, **{"scenario": V_SHAPE, "backend": "crazyflie", "address": rig.address, **keys}))


def test_an_agent_flies_the_crazyflie_and_it_lands_afterwards():
    with crazyflie_rig.stand_in(time_scale=4) as rig, on_crazyflie("FlyQuadrotor", rig) as env:
        assert env.spec.nondeterministic and rig.body.takeoffs == 0
        episode = play(env, follow_quadrotor)
        assert episode.info == {"outcome": "completed"} and episode.score > 0.7
        assert_landed_softly(rig)
        assert "v_shape" in flown(env)


def test_the_crazyflie_hovers_when_the_agent_stalls_and_lands_on_close():
    with crazyflie_rig.stand_in() as rig:
        with on_crazyflie("FlyQuadrotor", rig) as env:
            env.reset(seed=0)
            env.step(np.array([1, 0, 0], np.float32))
            passes(rig, 10)
            assert rig.body.position == pytest.approx((0.1, 0, 1), abs=0.15)
        assert_landed_softly(rig)


def test_a_failsafe_lands_the_crazyflie_whatever_the_agent_asks():
    hover = scenario([{"hover": {"duration": "100 s"}}])
    with crazyflie_rig.stand_in("position-jump@8") as rig, on_crazyflie("FlyQuadrotor", rig, scenario=hover) as env:
        with pytest.raises(RigError, match="lost its position"):
            play(env, always(0, 0, 0.1))
        assert rig.landed and env.unwrapped.flight().outcome == "failed"


def test_an_agent_recognizes_the_crazyflie():
    with crazyflie_rig.stand_in() as rig, on_crazyflie("RecognizeQuadrotor", rig) as env:
        assert play(env, lambda _: 0).info == {"outcome": "missed", "truth": "v_shape", "seed": 0}
        assert_landed_softly(rig)


def test_an_agent_flies_xplane_by_setpoints():
    with xplane_rig.stand_in() as rig, closing(make("FlyAeroplane", scenario=TURN, **xplane_rig.reach(rig))) as env:
        assert env.spec.nondeterministic
        assert play(env, follow_aeroplane).score > 0.6 and "right_turn" in flown(env)


def test_the_autopilot_takes_xplane_back_when_the_agent_stalls():
    def bank_deg():
        return rig.get("sim/flightmodel/position/true_phi")

    keys = {"scenario": {"vehicle": "c172", "steps": [{"straight": {"duration": "1 h"}}]}, "action": "controls"}
    with xplane_rig.stand_in() as rig, closing(make("FlyAeroplane", **keys, **xplane_rig.reach(rig))) as env:
        observation, _ = env.reset(seed=0)
        while observation[0] < 0.3:
            observation = env.step(roll_right(observation))[0]
        stalled_s = rig.get(CLOCK)
        eventually(lambda: rig.get(CLOCK) > stalled_s + 15)
        assert abs(bank_deg()) < 5


def test_a_dive_ends_the_episode_on_xplane_before_the_ground():
    low = {"vehicle": "c172", "start": {"altitude": "120 m"}, "steps": [{"straight": {"duration": "5 min"}}]}
    with (
        xplane_rig.stand_in(time_scale=10) as rig,
        closing(make("FlyAeroplane", scenario=low, **xplane_rig.reach(rig))) as env,
    ):
        assert play(env, always(0, -0.5, 0)).info == {"outcome": "unsafe"}


def test_an_agent_recognizes_xplane():
    keys = {"scenario": TURN, "labels": ["left_turn", "right_turn"]}
    with xplane_rig.stand_in() as rig, closing(make("RecognizeAeroplane", **keys, **xplane_rig.reach(rig))) as env:
        assert play(env, lambda rows: 2 * int(rows[-1, 2] > 5)).info["outcome"] == "right"
