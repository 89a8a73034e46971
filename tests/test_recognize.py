"""`recognize` on logs and folders of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from log_rig import LESSON, TAKE_OFF, answered, command, dated, table, write
from paths import Leg, telemetry
from report_pages import drawn_flights, text_of

import simharness
from recognizers.rules import Rules
from simharness import InputError

BANK_DEG = 14.9  # of 3 degrees a second at 50 m/s


class FailsInTheSouth(Rules):
    def hindsight(self, track, kind=None):
        return super().hindsight(track, kind) if track["latitude"][0] > 0 else [][0]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def only(rows, label):
    (row,) = [row for row in rows if row["label"] == label]
    return row


def test_the_table_tells_a_pilot_when_what_how_far_and_how_steep():
    lines = [line.split() for line in command("recognize", write(Path("a.csv"), dated(table()))).stdout.splitlines()]
    (heading,), (orbit,) = ([line for line in lines if word in line and len(line) > 5][:1] for word in ("a:", "~15°"))
    assert " ".join(heading) == "a: 5:30 from 2024-02-01 23:57 UTC. Patterns: orbit 1."
    assert orbit[0][:7] in ("23:57:5", "23:58:0")
    rows = {line[2]: line for line in lines if line and line[0].count(":") == 2}
    assert list(rows) == ["left_turn", "orbit"]
    assert rows["orbit"][4:10] == ["360°", "right", "+790", "ft", "~15°", "right"]
    assert {"level", "climb", "right_turn"} <= set(command("recognize", "a.csv", "--all").stdout.split())


def test_json_pandas_and_the_report_have_the_same_measures():
    status, answer = answered("recognize", write(Path("a.csv"), dated(table())), "--report", "a.html")
    orbit = only(answer["segments"], "orbit")
    measures = {"turned_deg": 360, "height_change_m": 240, "peak_bank_deg": BANK_DEG, "bank_estimated": True}
    assert (status, {name: orbit[name] for name in measures}) == (0, pytest.approx(measures, rel=0.02))
    assert pd.Timestamp(orbit["start_utc"]) - TAKE_OFF == pd.Timedelta(seconds=round(orbit["start_s"], 3))
    assert only(drawn_flights(Path("a.html"))[0]["found"], "orbit")["measures"] == {key: orbit[key] for key in measures}
    row = only(simharness.recognize("a.csv").to_pandas().to_dict("records"), "orbit")
    assert row == orbit | {"start_utc": pd.Timestamp(orbit["start_utc"])}


def test_a_logged_roll_is_the_bank_unless_it_has_frozen():
    roll_deg = 1.3 * telemetry(LESSON, rate_hz=1)["roll_deg"]
    for logged_deg, expected in ((roll_deg, (1.3 * BANK_DEG, False)), (-48.0, (BANK_DEG, True))):
        orbit = only(simharness.recognize(write(Path("a.csv"), table().assign(roll_deg=logged_deg))).rows(), "orbit")
        assert (orbit["peak_bank_deg"], orbit["bank_estimated"]) == pytest.approx(expected, abs=0.3)


def test_a_room_is_told_in_metres():
    time_s = np.arange(0, 12, 0.02)
    climb = {"time_s": time_s, "east_m": 0.0, "north_m": 0.0, "altitude_m": np.interp(time_s, [4, 8], [0.5, 1.5])}
    lines = command("recognize", write(Path("a.csv"), pd.DataFrame(climb)), "--vehicle", "quadrotor").stdout
    (row,) = [line.split() for line in lines.splitlines() if "climb" in line]
    assert (float(row[5]), row[6]) == (pytest.approx(1.0, abs=0.05), "m")


def test_the_report_gets_a_new_file_unless_a_program_reads_the_answer():
    write(Path("a.csv"))
    assert answered("recognize", "a.csv")[1]["report"] is None
    assert command("recognize", "a.csv", "--no-report").exit_code == 0
    simharness.recognize("a.csv")
    assert list(Path().iterdir()) == [Path("a.csv")]
    for name in ("a.html", "a-2.html"):
        assert command("recognize", "a.csv").stdout.splitlines()[-1] == f"Report: {Path('recordings', name)}"
    assert "1 orbit" in text_of(Path("recordings/a.html"), "header")


def test_a_report_that_nobody_asked_for_does_not_cost_the_table():
    Path("recordings").touch()
    done = command("recognize", write(Path("a.csv")))
    assert (done.exit_code, "orbit" in done.stdout, "cannot be written" in done.stdout) == (0, True, True)


def test_a_folder_goes_on_past_a_bad_file_and_names_its_flights_apart():
    for name in ("may/a.csv", "june/a.csv", "june/deeper/b.csv"):
        write(Path("logs", name))
    write(Path("logs/bad.csv"), table().assign(latitude=95.0))
    write(Path("logs/parked.csv"), dated(table([Leg(200)], speed_mps=1.0)))
    Path("logs/notes.txt").write_text("Buy oil.", encoding="utf-8")
    status, answer = answered("recognize", "logs", "logs/may", "--report", "all.html")
    assert (status, answer["flights"]) == (2, ["june/a.csv", "b", "may/a.csv"])
    assert [each["flight"] for each in answer["segments"] if each["label"] == "orbit"] == answer["flights"]
    files = {Path(each["path"]).name: each for each in answer["files"]}
    assert "line 2: latitude" in files["bad.csv"]["error"]
    assert "holds no flight" in files["parked.csv"]["no_flight"]
    assert answer["ignored"] == ["logs/notes.txt"]
    assert "line 2: latitude" in text_of(Path("all.html"), "header")
    done = command("recognize", "logs")
    assert ("bad.csv" in done.stderr, "holds no flight" in done.stdout) == (True, True)


def test_a_recognizer_that_fails_on_one_file_exits_3_with_the_others_answered():
    write(Path("logs/north.csv")), write(Path("logs/south.csv"), table(place=(-40.0, 0.0)))
    status, answer = answered("recognize", "logs", "--recognizer", f"{__name__}:FailsInTheSouth")
    assert (status, answer["flights"]) == (3, ["north"])
    assert "south.csv: The recognizer failed. IndexError" in answer["files"][1]["error"]


def test_workers_give_what_one_process_gives():
    for name in "abc":
        write(Path("logs", f"{name}.csv"), table(heading_deg=ord(name)))
    assert simharness.recognize("logs", recognizer="rules", workers=2) == simharness.recognize(
        "logs", recognizer="rules", workers=1
    )


def test_the_blocks_of_a_cfclient_session_among_other_logs_are_one_flight():
    write(Path("logs/plane.csv"))
    blocks = {"place": {"stateEstimate.x": 0, "stateEstimate.y": 0}, "height": {"stateEstimate.z": np.arange(200) / 99}}
    for name, columns in blocks.items():
        samples = pd.DataFrame({"Timestamp": 20 * np.arange(200), **columns})
        write(Path(f"logs/logdata/session/{name}-20240101T10-00-00.csv"), samples)
    assert sorted(simharness.recognize("logs").flights) == ["plane", "session"]


def test_a_log_of_taxiing_says_so_and_writes_nothing():
    done = command("recognize", write(Path("a.csv"), dated(table([Leg(200)], speed_mps=1.0))))
    assert (done.exit_code, Path("recordings").exists()) == (0, False)
    assert done.stdout.startswith("a.csv holds no flight")


def test_a_folder_without_logs_is_refused():
    Path("notes.txt").write_text("Buy oil.", encoding="utf-8")
    with pytest.raises(InputError, match="no flight logs in"):
        simharness.recognize(".")


def test_a_column_is_settled_on_the_command_line_and_what_was_dropped_is_told():
    samples = table().rename(columns={"altitude_m": "altitude"})
    write(Path("a.csv"), pd.concat([samples, samples[:3]]))
    status, answer = answered("recognize", "a.csv")
    assert (status, "--column altitude=altitude_ft" in answer["error"]) == (2, True)
    done = command("recognize", "a.csv", "--column", "altitude=altitude_m", "--no-report")
    assert ("+790 ft" in done.stdout, "repeated time 3" in done.stdout) == (True, True)
    assert "THEIRS=OURS" in answered("recognize", "a.csv", "--column", "altitude")[1]["error"]


def test_live_answers_are_the_same_whatever_follows():
    samples = table().assign(flight="a")
    orbit = only(simharness.recognize(write(Path("a.csv"), samples), live=True).rows(), "orbit")
    cut = write(Path("cut.csv"), samples[samples["time_s"] <= orbit["detected_s"]])
    assert only(simharness.recognize(cut, live=True).rows(), "orbit")["detected_s"] == orbit["detected_s"]


def test_a_flights_name_stays_text():
    write(Path("a.csv"), table().assign(flight="x\x1b[2J[bold]</script><b>"))
    assert "x\\x1b[2J[bold]</script><b>: 5:30" in command("recognize", "a.csv", "--report", "a.html").stdout
    assert "</script><b>" not in Path("a.html").read_text(encoding="utf-8")
