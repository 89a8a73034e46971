"""The Gymnasium environments, on the embedded backends."""

import subprocess
import sys
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from env_rig import always, flown, make, play, roll_right
from gymnasium.utils.env_checker import check_env

import simharness
from simharness.backends.synthetic import Synthetic
from simharness.envs.followers import follow_aeroplane, follow_quadrotor
from simharness.errors import InputError, RigError
from simharness.plugins import load_recognizer

NAMES = ["FlyAeroplane", "FlyQuadrotor", "RecognizeAeroplane", "RecognizeQuadrotor"]
STRAIGHT = {"straight": {"duration": "20 s"}}
TURN = {"vehicle": "c172", "steps": [{"turn": {"direction": "right", "angle": "180 deg", "bank": "30 deg"}}]}
ORBIT = {"vehicle": "c172", "steps": [STRAIGHT, "orbit", STRAIGHT]}


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        *((name, {}) for name in NAMES),
        ("FlyAeroplane", {"backend": "jsbsim"}),
        ("FlyAeroplane", {"backend": "jsbsim", "action": "controls"}),
        ("RecognizeAeroplane", {"backend": "jsbsim", "scenario": TURN, "sensor": "ahrs"}),
    ],
)
def test_check_env_passes(name, keys):
    env = make(name, **keys)
    assert not env.spec.nondeterministic
    check_env(env.unwrapped)


@pytest.mark.parametrize(
    ("name", "backend", "follow", "seeds"),
    [
        ("FlyAeroplane", "synthetic", follow_aeroplane, 4),
        ("FlyAeroplane", "jsbsim", follow_aeroplane, 1),
        ("FlyQuadrotor", "synthetic", follow_quadrotor, 6),
    ],
)
def test_a_simple_controller_earns_the_reward_and_flies_the_maneuver(name, backend, follow, seeds):
    env = make(name, backend=backend)
    for seed in range(seeds):
        followed = play(env, follow, seed)
        flight = env.unwrapped.flight()
        commanded = flight.steps[1].name
        assert followed.info == {"outcome": "completed"} and followed.score > 0.85
        assert commanded in flown(env) and {step.outcome for step in flight.steps} == {"done"}
        assert flight.setting.pilot == "agent" and len(flight.observations["time_s"])

        idle = play(env, always(0, 0, 0), seed)
        assert idle.score < followed.score - 0.1
        assert commanded not in flown(env) and env.unwrapped.flight().steps[1].outcome == "failed"


def test_turning_the_wrong_way_earns_less_than_doing_nothing():
    env = make("FlyAeroplane", scenario=TURN)
    left, idle, right = (play(env, always(bank, 0, 0)).score for bank in (-0.5, 0, 0.5))
    assert left < idle < right / 3


def test_controls_move_the_aircraft_and_are_trimmed_at_zero():
    env = make("FlyAeroplane", scenario=TURN, backend="jsbsim", action="controls")
    idle = play(env, always(0, 0, 0, 0))
    assert flown(env) == {"level", "straight"}
    assert play(env, roll_right).score > 2 * idle.score and "right_turn" in flown(env)


@pytest.mark.parametrize(
    ("name", "keys", "action"),
    [
        ("FlyAeroplane", {}, (0, -1, 0)),
        ("FlyAeroplane", {"backend": "jsbsim", "action": "controls"}, (1, 0, 0, 0)),
    ],
)
def test_leaving_the_envelope_ends_the_episode(name, keys, action):
    env = make(name, **keys)
    episode = play(env, always(*action), seed=1)
    assert episode.info == {"outcome": "unsafe"} and episode.rewards[-1] == 0
    assert env.unwrapped.flight().outcome == "failed"
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.array(action))


@pytest.mark.parametrize(("altitude", "action"), [("2.7 m", (0, 0, -1)), ("0.3 m", (0, 0, 1)), ("1 m", (5, -5, 0))])
def test_a_quadrotor_cannot_be_flown_into_the_floor_the_ceiling_or_a_wall(altitude, action):
    scenario = {"vehicle": "crazyflie", "start": {"altitude": altitude}, "steps": [{"hover": {"duration": "20 s"}}]}
    assert play(make("FlyQuadrotor", scenario=scenario), always(*action)).info == {"outcome": "completed"}


def test_a_backend_that_fails_ends_the_episode_and_keeps_the_flight():
    class Failing(Synthetic):
        def advance(self, until_s):
            if until_s > 5:
                raise OSError("unplugged")
            return super().advance(until_s)

    env = make("FlyAeroplane", backend=Failing)
    with pytest.raises(RigError, match="unplugged"):
        play(env, follow_aeroplane)
    flight = env.unwrapped.flight()
    assert (flight.outcome, flight.duration_s) == ("failed", pytest.approx(5))


@pytest.mark.parametrize(
    ("name", "scenario", "backend", "follow", "label"),
    [
        ("FlyQuadrotor", "mav-actions", "synthetic", follow_quadrotor, "v_shape"),
        (
            "FlyAeroplane",
            {"vehicle": "c172", "start": {"runway": True}, "steps": ["takeoff", "orbit", "land"]},
            "jsbsim",
            follow_aeroplane,
            "orbit",
        ),
    ],
)
def test_the_script_takes_off_and_hands_over(name, scenario, backend, follow, label):
    env = make(name, scenario=scenario, backend=backend)
    assert play(env, follow).score > 0.85 and label in flown(env)
    steps = env.unwrapped.flight().steps
    assert steps[0].name == "takeoff" and [step.index for step in steps] == list(range(len(steps)))


@pytest.mark.parametrize("backend", ["synthetic", "jsbsim"])
def test_a_seed_repeats_an_episode_whatever_came_before(backend):
    scenario = {**TURN, "start": {"airspeed": {"uniform": ["95 kt", "105 kt"]}}, "weather": {"turbulence": "light"}}
    env = make("FlyAeroplane", scenario=scenario, backend=backend)
    first, other, again = (play(env, follow_aeroplane, seed) for seed in (3, 4, 3))
    assert first.rewards == again.rewards != other.rewards
    assert env.unwrapped.flight().setting.draws == simharness.fly(scenario, seed=3, recognizer=None).setting.draws


def answer_after(env, steps, label):
    actions = iter([0] * steps + [env.unwrapped.action_names.index(label)])
    return play(env, lambda _: next(actions))


def test_the_recognizer_is_rewarded_for_being_right_and_early():
    env = make("RecognizeAeroplane", scenario=ORBIT)
    early, late = answer_after(env, 30, "orbit"), answer_after(env, 100, "orbit")
    orbit = next(label for label in env.unwrapped.flight().labels if label.label == "orbit")
    assert 1 > sum(early.rewards) > sum(late.rewards) > 0.5
    assert late.info == {"outcome": "right", "truth": "orbit", "seed": 0, "delay_s": pytest.approx(101 - orbit.start_s)}
    for episode, outcome, reward in (
        (answer_after(env, 5, "orbit"), "false_alarm", -1),
        (answer_after(env, 100, "hold"), "wrong", -1),
        (play(env, lambda _: 0), "missed", 0),
    ):
        assert (episode.info["outcome"], sum(episode.rewards)) == (outcome, reward)


def test_the_recognizer_is_judged_by_what_was_flown_and_not_by_the_plan():
    circle = {"vehicle": "c172", "steps": [STRAIGHT, {"turn": {"direction": "left", "angle": "360 deg"}}, STRAIGHT]}
    assert answer_after(make("RecognizeAeroplane", scenario=circle), 60, "orbit").info["outcome"] == "right"
    assert play(make("RecognizeAeroplane", scenario=TURN), lambda _: 0).info["outcome"] == "nothing_flown"
    turns = make("RecognizeAeroplane", scenario=TURN, labels=["left_turn", "right_turn"])
    assert answer_after(turns, 5, "right_turn").info["outcome"] == "right"


def test_nothing_tells_two_flights_apart_before_they_differ():
    heard = []
    for pattern in ("orbit", "s_turns"):
        env = make("RecognizeAeroplane", scenario={"vehicle": "c172", "steps": [STRAIGHT, pattern]})
        heard.append([env.reset(seed=5), *(env.step(0) for _ in range(19))])
        assert all(step[-1] == {} for step in heard[-1])
    np.testing.assert_equal(*heard)


@pytest.mark.parametrize(("name", "rate", "sensor"), [("Aeroplane", 0.3, "adsb"), ("Quadrotor", 3, "lighthouse")])
def test_the_recognizer_sees_each_of_the_sensors_samples_once(name, rate, sensor):
    env = make(f"Recognize{name}", rate=rate, sensor=sensor)
    rows = np.concatenate(play(env, lambda _: 0, seed=2).observations)
    seen = dict(zip(env.unwrapped.observation_names, rows[rows[:, 1] == 1].T, strict=True))
    measured = simharness.fly(env.unwrapped.scenario, seed=2, backend="synthetic", recognizer=None).observations
    for channel in ("time_s", "altitude_m"):
        np.testing.assert_array_equal(seen[channel], measured[channel].astype(np.float32))


def run_vectorised(name, **keys):
    with closing(gymnasium.make_vec(f"simharness/{name}-v0", 2, **keys)) as envs:
        envs.reset(seed=1)
        envs.action_space.seed(1)
        steps = [envs.step(envs.action_space.sample())[:3] for _ in range(300 if name.startswith("Fly") else 6)]
    assert any(terminated.any() for _, _, terminated in steps)
    return steps


@pytest.mark.parametrize("name", ["FlyQuadrotor", "RecognizeAeroplane"])
def test_spawned_workers_give_what_one_process_does(name):
    spawned = {"vectorization_mode": "async", "vector_kwargs": {"context": "spawn"}}
    np.testing.assert_equal(run_vectorised(name), run_vectorised(name, **spawned))


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("FlyAeroplane", {"action": "controls"}, "takes setpoints only"),
        ("FlyAeroplane", {"action": "setpoint"}, "Did you mean 'setpoints'"),
        ("FlyAeroplane", {"rate": 0}, "The rate must be"),
        ("FlyAeroplane", {"scenario": "spin"}, "cannot be commanded to fly 'spin'"),
        ("FlyAeroplane", {"backend": Synthetic()}, "name or class"),
        ("FlyAeroplane", {"adress": "x"}, "not an option"),
        ("FlyQuadrotor", {"backend": "jsbsim"}, "cannot fly the crazyflie"),
        ("FlyQuadrotor", {"scenario": {"vehicle": "crazyflie", "steps": ["takeoff", "land"]}}, "nothing to fly"),
        ("RecognizeQuadrotor", {"scenario": "mav-signal"}, "two vehicles"),
        ("RecognizeAeroplane", {"labels": ["orbitt"]}, "Did you mean 'orbit'"),
        ("RecognizeAeroplane", {"labels": "orbit"}, "must be a list"),
        ("RecognizeAeroplane", {"window": 0}, "The window must be"),
    ],
)
def test_mistakes_are_refused(name, keys, message):
    with pytest.raises(InputError, match=message):
        make(name, **keys)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("FlyAeroplane", [0, 0, 0], [[0, 0], [0, np.nan, 0], "left", None]),
        ("RecognizeAeroplane", 0, [-1, 99, 0.5, [0]]),
    ],
)
def test_a_bad_action_is_refused_and_the_episode_goes_on(name, good, bad):
    env = make(name, disable_env_checker=True)
    env.reset(seed=0)
    for action in bad:
        with pytest.raises(InputError, match="An action is"):
            env.step(action)
    assert not env.step(good)[2]


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['gymnasium'] = None; import simharness.envs"
    assert '".[gym]"' in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_a_recognizer_earns_the_reward_from_the_observations_alone():
    env = make("RecognizeQuadrotor")
    names, columns, rewards = env.unwrapped.action_names, env.unwrapped.observation_names, []
    for seed in range(5):
        stream = load_recognizer("rules").open("quadrotor")

        def answer(rows, stream=stream):
            said = stream.push(dict(zip(columns[2:], rows[rows[:, 1] == 1, 2:].T.astype(float), strict=True)))
            return next((names.index(each.label) for each in said if each.label in names), 0)

        rewards.append(sum(play(env, answer, seed).rewards))
    assert np.median(rewards) > 0.4
