import os
import shutil
import subprocess

import pytest
from exchange_rig import write_video
from flying import cli, cli_json, command
from numbered import number_in

import simharness
from simharness import InputError
from simharness.jobs.importing.names import in_vocabulary


def videos_in(folder, *names):
    for number, name in enumerate(names):
        write_video(folder / name, first=100 * number)
    return folder


def labels_in(folder):
    rows = simharness.open_dataset(folder).table("labels")
    return sorted((row.flight, row.label, row.start_s, round(row.end_s, 3)) for row in rows.itertuples())


def with_labels(tmp_path, text, names=("a.mp4", "day/b.avi")):
    (tmp_path / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    source = videos_in(tmp_path / "in", *names)
    return simharness.import_videos(source, out=tmp_path / "out", labels=tmp_path / "labels.csv", workers=1)


def test_class_folders_become_a_recording_that_the_other_commands_take(tmp_path):
    names = "V-shape/1.mp4", "V-shape/1.avi", "far/inv_vshape/2.mp4", "Barrel roll/near/3.mp4", "None/4.mp4", "5.mp4"
    source, out = videos_in(tmp_path / "in", *names), tmp_path / "out"
    status, answer = cli_json("import", source, "--out", out, "--workers", 2)
    assert (status, answer["unlabelled"]) == (0, [str(source / "5.mp4")])
    assert answer["mapped"] == {"V-shape": "v_shape", "inv_vshape": "inverted_v", "None": "none"}
    assert labels_in(out) == [
        ("Barrel roll/near/3", "Barrel roll", 0, 2),
        ("V-shape/1", "v_shape", 0, 2),
        ("V-shape/1-2", "v_shape", 0, 2),
        ("far/inv_vshape/2", "inverted_v", 0, 2),
    ]
    dataset = simharness.open_dataset(out)
    assert [number_in(picture) for picture in dataset.video("far/inv_vshape/2")] == list(range(200, 221))
    assert (set(dataset.table("labels")["origin"]), dataset["5"].truth, dataset["None/4"].truth) == (
        {"person"},
        None,
        [],
    )
    assert (simharness.check(out).flights, simharness.check(out).complete) == (6, True)
    assert simharness.recognize(out, recognizer="tracker").scores["classes"]["v_shape"]["true_s"] == pytest.approx(4)


def test_files_that_are_left_out_are_listed(tmp_path):
    source = videos_in(tmp_path / "in", "hover/good.mp4", "hover/cut.avi")
    cut = source / "hover/cut.avi"
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    write_video(source / "hover/still.mp4", frames=1)
    for name in ("empty.mp4", "notes.txt", "._good.mp4", "Thumbs.db"):
        (source / "hover" / name).touch()
    done = cli("import", source, "--out", tmp_path / "out", "--workers", 1)
    assert done.returncode == 0
    for text in ("DAMAGED, and left out (3)", "cut.avi is cut short", "empty.mp4 is empty", "still.mp4", "notes.txt"):
        assert text in done.stdout
    recording = simharness.open_recording(tmp_path / "out")
    assert len(recording.manifest["import"]["damaged"]) == 3
    assert (simharness.check(tmp_path / "out").flights, len(list(tmp_path.glob("out/video/*")))) == (1, 1)


@pytest.mark.parametrize("sources", [["."], ["Train", "val", "climb"]])
def test_split_folders_are_stored_as_a_split(tmp_path, sources):
    source = videos_in(tmp_path / "in", "Train/hover/a.mp4", "val/hover/a.mp4", "climb/a.mp4")
    made = simharness.import_videos(*(source / name for name in sources), out=tmp_path / "out", workers=1)
    parts = {"train": ["Train/hover/a"], "validation": ["val/hover/a"], "test": []}
    assert simharness.open_dataset(tmp_path / "out").splits() == {"default": parts}
    assert (made.labels, made.outside_the_split) == ({"hover": 2, "climb": 1}, [str(source / "climb/a.mp4")])


def test_a_video_in_two_parts_is_a_leak(tmp_path):
    source = videos_in(tmp_path / "in", "train/hover/a.mp4", "test/hover/b.mp4")
    shutil.copy(source / "train/hover/a.mp4", source / "test/hover/c.mp4")
    (leak,) = simharness.import_videos(source, out=tmp_path / "out", workers=1).leaks
    assert "'train/hover/a' in train and 'test/hover/c' in test" in leak


@pytest.mark.parametrize(
    "text",
    [
        "file,label,start,end\na.mp4,Left Right,0.5,1\na.mp4,wobble,1,1.5\nday/b.avi,hover,,\n",
        "file,label,start,end\nb,hover,,\nA.MP4,wobble,0:01,0:01.5\nin/a.mp4,left_right,0:00:00.5,1",
        "\ufeffMy clips;;;\r\nClass;File name;Start (s);End (s)\r\nleft-right;a;0,5;1\r\n;;;\r\n wobble ;a;1;1,5\r\n"
        "Hover;day\\b.avi;;\r\n",
    ],
)
def test_a_label_file_is_read_as_people_and_spreadsheets_write_it(tmp_path, text):
    with_labels(tmp_path, text)
    assert labels_in(tmp_path / "out") == [
        ("a", "left_right", 0.5, 1),
        ("a", "wobble", 1, 1.5),
        ("day/b", "hover", 0, 2),
    ]


def test_a_last_row_without_a_line_end_counts(tmp_path):
    assert with_labels(tmp_path, "file,label\na,loop2\nb,loop").labels == {"loop2": 1, "loop": 1}


def test_rows_that_miss_their_video_are_listed(tmp_path):
    made = with_labels(tmp_path, "file,label,start,end\na,hover,1,9\na,climb,1:30,1:40\ngone.mp4,hover,0,1\n")
    assert labels_in(tmp_path / "out") == [("a", "hover", 1, 2)]
    assert (made.missing, made.unlabelled) == (["gone.mp4"], [str(tmp_path / "in/day/b.avi")])
    assert "not at 9 s" in made.overruns[0]
    assert "'climb' from 90 s is left out" in made.overruns[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.mp4,hover\n", "not a label file"),
        ("file,label,start,end\nx/a,hover,0,1\nx/a,orbit,0.5,2\n", "line 3.*overlap"),
        ("file,label,start,end\nx/a,hover,1,1\n", "line 2: end is '1'.*not after"),
        ("file,label,start,end\nx/a,hover,-1,1\n", "line 2: start.*before the video"),
        ("file,label,start,end\nx/a,hover,0,1:75\n", "line 2: end is '1:75'"),
        ("file,label,start,end\nx/a,hover,0,soon\n", "line 2: end is 'soon'"),
        ("file,label,start_frame,end_frame\nx/a,hover,0,10\n", "start_frame"),
        ("file,label,start,length\nx/a,hover,0,1\n", "both"),
        ("file,label\na.mp4,hover\n", "line 2.*could be"),
        ("file,label\nx/a,hover\n,orbit\n", "line 3.*Name the video"),
        ("file,label\nother.mp4,hover\n", "none of these videos"),
        ("file,label,split\nx/a,hover,holdout\n", "line 2.*holdout"),
        ("file,label\nx/a,piqué\n".encode("cp1252"), "line 2.*UTF-8"),
    ],
)
def test_a_doubtful_label_file_is_refused_before_anything_is_written(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        with_labels(tmp_path, text, ("x/a.mp4", "y/a.mp4"))
    assert not (tmp_path / "out").exists()


def test_names_reach_the_vocabulary_only_where_they_can_mean_one_thing():
    known = {"03_Up-Down": "up_down", "LeftRight": "left_right", "Inverted V-shape": "inverted_v", "S turns": "s_turns"}
    assert {name: in_vocabulary(name) for name in known} == known
    assert [in_vocabulary(name) for name in ("left", "circle", "v2", "-v", "no hover", "8")] == [None] * 6


def test_a_recording_is_replaced_only_when_asked_and_never_by_nothing(tmp_path):
    source, out = videos_in(tmp_path / "in", "hover/a.mp4"), tmp_path / "in/out"
    simharness.import_videos(source, out=out)
    with pytest.raises(InputError, match="--overwrite"):
        simharness.import_videos(source, out=out)
    with pytest.raises(InputError, match="lies within"):
        simharness.import_videos(out / "video", out=out, overwrite=True)
    (tmp_path / "bad.mp4").write_text("text", encoding="utf-8")
    with pytest.raises(InputError, match=r"(?s)None of the 1 video.*bad\.mp4"):
        simharness.import_videos(tmp_path / "bad.mp4", out=out, overwrite=True)
    assert labels_in(out) == [("hover/a", "hover", 0, 2)]
    shutil.move(source / "hover", source / "spin")
    simharness.import_videos(source, out=out, overwrite=True)
    assert labels_in(out) == [("spin/a", "spin", 0, 2)]
    assert simharness.import_videos(source, out=tmp_path / "other").ignored == [str(out)]


def test_a_flight_log_given_as_a_video_is_told_where_to_go(tmp_path):
    (tmp_path / "log.csv").write_text("time_s,latitude,longitude,altitude_m\n0,1,2,3\n", encoding="utf-8")
    for source in (tmp_path / "log.csv", tmp_path):
        with pytest.raises(InputError, match=r"Flight logs are imported apart.*import_logs"):
            simharness.import_videos(source, out=tmp_path / "out")


def test_a_disk_that_fills_leaves_an_incomplete_recording_and_a_clear_message(tmp_path):
    resource = pytest.importorskip("resource")
    write_video(tmp_path / "hover/a.mp4", frames=300)
    done = subprocess.run(
        command("import", tmp_path / "hover", "--out", tmp_path / "out"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # they would be cut short too
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, "cannot be written: File too large" in done.stderr) == (3, True), done.stderr
    assert not simharness.open_recording(tmp_path / "out").complete
