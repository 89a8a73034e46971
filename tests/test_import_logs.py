"""`import` of logs: their labels, and what other commands make of the recording."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from log_rig import TAKE_OFF, answered, command, dated, table, write
from report_pages import text_of
from review_rig import Client, span

import simharness
from simharness import InputError
from simharness.review import ReviewServer


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("logs/a.csv"), dated(table()))
    write(Path("logs/b.csv"), dated(table(heading_deg=90).assign(pitch_deg=2.0), TAKE_OFF + pd.Timedelta(hours=5)))


def imported(text, *sources):
    Path("labels.csv").write_text(text, encoding="utf-8")
    return simharness.import_logs(*sources or ["logs"], out="out", labels="labels.csv")


def labels_in(folder="out"):
    rows = simharness.open_recording(folder).table("labels").query("label != 'unscored'")
    return list(rows[["flight", "label", "start_s", "end_s", "origin"]].itertuples(index=False, name=None))


def counts(tier="pattern"):
    scores = simharness.evaluate("out", ["rules"], workers=1).result("rules", "offline").scores["tiers"][tier]
    return scores["hits"], scores["missed"], scores["false_alarms"]


def test_every_command_takes_the_recording():
    made = imported("flight,label,start,end\na,orbit,150,270\nb,orbit,150,270\nb,left turn,60,90\n")
    assert (made.flights, made.duration_s, made.labels) == (2, 660, {"orbit": 2, "left_turn": 1})
    assert pd.read_parquet("out/observations").groupby("flight", observed=True).size().to_dict() == {"a": 331, "b": 331}
    assert (simharness.check("out").complete, simharness.open_recording("out").manifest["format_version"]) == (True, 1)
    assert simharness.recognize("out").rows() == simharness.recognize("logs").rows()
    assert (counts(), counts("lateral"), counts("vertical")) == ((2, 0, 0), (1, 0, 0), (0, 0, 0))
    for form in ("csv", "kml", "acmi", "mcap"):
        assert simharness.export("out", to=form, out=f"exported.{form}", workers=1).flights == 2
    assert command("card", "out").exit_code == 0
    assert "<polyline" in Path("out/card.html").read_text(encoding="utf-8")
    orbits = [each for each in simharness.open_dataset("out").clips("pattern") if each.label == "orbit"]
    assert [each.samples["up_m"][-1] for each in orbits] == pytest.approx([240, 240], abs=3)


@pytest.mark.parametrize(
    "text",
    [
        "flight,tier,label,start_s,end_s\na,pattern,orbit,150.0,270.0",
        "\ufeffMy lessons\r\nFile;Maneuver;From;To\r\n;;;\r\nlogs\\A.csv;Orbit;2:30;270,0\r\n",
        "label,start,end\norbit,2024-02-01T23:59:30Z,2024-02-02T00:01:30Z\n",
        "label,start,end\norbit,2024-02-02 01:59:30+02:00,2024-02-01 19:01:30-0500\n",
        "label,Start (UTC),End (UTC)\norbit,01/02/2024 23:59:30,02.02.2024 00:01:30\n",
        "label,start,end\norbit,2/1/24 11:59:30 PM,2/2/24 12:01:30 AM\n",
        'label,start,end\norbit,1 Feb 2024 23:59:30,"February 2, 2024 00:01:30"\n',
        "label,start_utc,end_utc\norbit,23:59:30,00:01:30\n",
        f"flight,label,start,end\na,orbit,{TAKE_OFF.timestamp() + 150},{TAKE_OFF.timestamp() + 270}\n",
    ],
)
def test_a_label_may_be_timed_by_the_log_or_in_utc(text):
    assert imported(text).unlabelled == ["b"]
    assert labels_in() == [("a", "orbit", 150, 270, "person")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,start,end\norbit,150,270", "line 2: label is 'orbit', which could be of 'a' or of 'b'"),
        ("flight,label,start,end\na,orbit,soon,270", "line 2: start is 'soon', which is not a time"),
        ("flight,label,start,end\na,orbit,270,150", "line 2: start is '270', which is not before the end"),
        ("flight,label,start,end\na,orbit,1,9\na,hold,5,20", "line 3: label is 'hold'.*overlap"),
        ("flight,label,start,end\na,,1,9", "line 2: label is ''.*write none"),
        ("flight,tier,label\na,lateral,orbit", "belongs to the tier 'pattern'"),
        ("flight,label,start,end\na,orbit,2/1/2024 23:59,2/2/2024 0:01", "has no seconds"),
        ("flight,label,start,end\na,orbit,23:59:30,23:59:50", "runs from 0 to 330 s.*start_utc"),
        ("flight,label,start_ms,end_ms\na,orbit,1,2", "call the columns of times start and end"),
        ("flight,label\nc,orbit", "It has 'c', and one of them is 'a'"),
        ("one,two\n1,2", "is not a label file"),
    ],
)
def test_a_label_file_that_cannot_be_meant_is_refused_before_anything_is_written(text, message):
    with pytest.raises(InputError, match=message):
        imported(text)
    assert not Path("out").exists()


def test_a_split_may_hold_the_flights_of_one_file_together():
    for name in "cdef":
        write(
            Path(f"logs/{name}.csv"),
            pd.concat(table(heading_deg=ord(name) + at).assign(flight=f"{name}{at}") for at in (0, 9)),
        )
    simharness.import_logs("logs", out="out")
    assert command("split", "out", "--by", "scene").exit_code == 0
    parts = [set(simharness.open_dataset("out").part(part).flights["flight"]) for part in ("train", "test")]
    assert all(part and (f"{name}0" in part) == (f"{name}9" in part) for part in parts for name in "cdef")


def two_flights():
    """The second begins two days into the log."""
    return pd.concat([dated(table(), TAKE_OFF + pd.Timedelta(days=days)) for days in (0, 2)]).assign(callsign="N1")


@pytest.mark.parametrize(
    "row",
    ["N1-2,orbit,172950,173070", "N1,orbit,48:02:30,48:04:30", "c,orbit,2024-02-03 23:59:30,2024-02-04 00:01:30"],
)
def test_a_later_flight_is_labelled_and_scored_on_the_logs_clock(row):
    imported(f"flight,label,start,end\n{row}", write(Path("c.csv"), two_flights()))
    assert (labels_in(), counts()) == ([("N1-2", "orbit", 172_950, 173_070, "person")], (1, 0, 0))
    assert [each.start_s for each in simharness.open_dataset("out").clips("pattern")] == [172_950]


def test_a_flight_lasts_from_its_first_sample_in_every_copy():
    simharness.import_logs(write(Path("c.csv"), two_flights()), out="out")
    assert [flight.duration_s for flight in simharness.open_recording("out").flights()] == [330, 330]
    simharness.export("out", to="csv", out="tables", workers=1)
    assert pd.read_csv("tables/flights.csv")["duration_s"].tolist() == [330, 330]
    card = simharness.write_card("out")
    assert "2 flights were imported from flight logs" in text_of(card, "header")
    assert "11 min" in text_of(card, "header")
    assert "start_utc_s" not in card.read_text(encoding="utf-8")


def test_footage_is_attached_on_the_logs_clock():
    simharness.import_logs(write(Path("c.csv"), table().eval("time_s = time_s + 1000")), out="out")
    video = cv2.VideoWriter("c.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48))
    for _ in range(20):
        video.write(np.zeros((48, 64, 3), np.uint8))
    video.release()
    assert simharness.attach("out", "c.avi", start_s=999).frames == 10


@pytest.mark.parametrize("form", ["acmi", "mcap"])
def test_negative_times_are_not_piled_up_at_0(form):
    simharness.import_logs(write(Path("c.csv"), table().eval("time_s = time_s - 100")), out="out")
    with pytest.raises(InputError, match="'c' begins at -100 s"):
        simharness.export("out", to=form, out=f"c.{form}", workers=1)
    assert not Path(f"c.{form}").exists()


def test_utc_needs_a_log_with_a_date():
    with pytest.raises(InputError, match="in UTC, but 'c' has no date"):
        imported("label,start,end\norbit,12:00:00Z,12:01:00Z", write(Path("c.csv")))


def test_a_misspelt_label_is_pointed_out():
    Path("labels.csv").write_text("flight,label\na,circut\nb,orbit\n", encoding="utf-8")
    told = command("import", "logs", "--out", "out", "--labels", "labels.csv").stdout
    assert "patterns of your own (1):\n  circut" in told


def test_what_does_not_fit_is_listed():
    made = imported("flight,label,start,end,split\na,orbit,150,400,train\nb,hold,900,990,\nc,hold,,,\n")
    assert (made.missing, len(made.overruns), made.split["train"]) == (["c"], 2, 1)
    assert labels_in() == [("a", "orbit", 150, 330, "person")]


@pytest.mark.parametrize(("more", "false_alarms"), [("", 0), ("a,none,0,100", 0), ("a,none,,", 1)])
def test_only_what_is_said_to_be_empty_has_false_alarms(more, false_alarms):
    imported(f"flight,label,start,end\na,teardrop,10,50\n{more}")
    assert counts() == (0, 1, false_alarms)


def test_proposals_count_only_once_a_person_accepts_them():
    imported("flight,label,start,end\na,none,,\n")
    with ReviewServer("out", recognizer="rules") as server:
        clients = {name: Client(server, name) for name in "ab"}
        proposals = {name: client.get("proposals")["proposals"] for name, client in clients.items()}
        spans = {
            name: [span(*map(each.get, ("tier", "label", "start", "end"))) for each in proposals[name]] for name in "ab"
        }
        assert (counts(), counts("lateral")) == ((0, 0, 1), (0, 0, 0))
        (orbit,) = [tuple(each.values()) for each in spans["b"] if each["label"] == "orbit"]
        assert clients["b"].edit("accept", orbit, proposed=True)["edit"] == "Accepted orbit"
        assert (counts(), counts("lateral")) == ((1, 0, 1), (0, 0, 0))
        assert clients["a"].edit("accept_all", proposals=spans["a"])["status"] == 200
        assert (counts(), counts("lateral")) == ((1, 0, 1), (5, 0, 0))  # its "none" stands
        clients["b"].edit("undo")
        assert counts() == (0, 0, 1)


def test_an_unlabelled_log_has_proposals_and_no_truth_until_its_blank_is_deleted():
    simharness.import_logs("logs/a.csv", out="out")
    assert simharness.recognize("out").scores is None
    with ReviewServer("out") as server:
        assert "orbit" in [each["label"] for each in Client(server, "a").get("proposals")["proposals"]]
        Client(server, "a").edit("delete", ("pattern", "unscored", 0.0, 330.0))
    assert (counts(), counts("lateral")) == ((0, 0, 1), (0, 0, 0))


def test_the_command_goes_on_past_a_bad_file_and_replaces_nothing_unasked():
    write(Path("logs/c.csv"), table().rename(columns={"altitude_m": "altitude"}))
    Path("logs/landing.mp4").touch()
    status, answer = answered("import", "logs", "--out", "out")
    assert (status, answer["flights"], answer["ignored"]) == (2, 2, [str(Path("logs/landing.mp4"))])
    assert "--overwrite" in answered("import", "logs", "--out", "out")[1]["error"]
    done = command("import", "logs", "--out", "out", "--overwrite", "--column", "altitude=altitude_ft")
    assert (done.exit_code, done.stdout.splitlines()[0]) == (0, "3 flight(s), 16.5 minutes, in out")


@pytest.mark.parametrize("name", ["attitude", "clips", "holds", "indoor", "patterns"])
def test_the_real_sets_import_with_their_own_labels(real_data, name):
    folder = real_data / "real" / name
    made = simharness.import_logs(folder / "tracks.csv.gz", out="out", labels=folder / "labels.csv")
    assert made.labels == pd.read_csv(folder / "labels.csv").query("label != 'none'")["label"].value_counts().to_dict()
