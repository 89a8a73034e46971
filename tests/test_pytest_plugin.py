"""Each test runs pytest as a user would, in a folder of its own."""

import ast
import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from flying import cli

import simharness
from simharness.testing.sniffing import is_scenario

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/pytest.md").read_text(encoding="utf-8")
RECOGNIZER, SCENARIO, COMMAND = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.S)[1] for kind in ("python", "yaml", "sh"))
RAISES = "def slopes(table):\n    return [None] * len(table) if table.time_s.max() < 60 else 1 / 0\n"
OTHER_TOOLS = {
    "test_api.tavern.yaml": "test_name: a vehicle\nstages:\n  - request: {url: /vehicle}\n",
    "test_pipeline.yml": "steps:\n  - script: make\n",
    "test_fleet.yaml": "vehicle: truck\nwheels: 6\n",
    "test_chart.yaml": "{{- range .Values.steps }}\n\t: [\n",
    "test_stack.yaml": "Resources: !Ref steps\n---\nkind: vehicle\n",
    "test_list.yaml": "- steps\n- vehicle\n",
    "test_empty.yaml": "",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def run_pytest(cwd, *arguments):
    """Each test's outcome and text, by its folder and name."""
    command = [sys.executable, "-m", "pytest", "-Werror", "-pno:cacheprovider", "--junitxml=results.xml", *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    cases = {}
    for case in ElementTree.parse(cwd / "results.xml").iter("testcase"):
        verdict = next((each for each in case if each.tag != "properties"), ElementTree.Element("passed"))
        cases[case.get("name")] = verdict.tag, verdict.text
    return cases


def test_the_manual_s_first_test_passes_fails_and_replays_from_another_folder(tmp_path):
    write(tmp_path, {"my tests/mine.py": RECOGNIZER, "my tests/test_climb.yaml": SCENARIO, "elsewhere/notes": ""})
    cases = run_pytest(tmp_path / "elsewhere", *shlex.split(COMMAND)[1:], "../my tests")
    assert sorted(outcome for outcome, _ in cases.values()) == ["failure", "passed"]
    text = next(text for outcome, text in cases.values() if outcome == "failure")
    assert re.search(r"truth +\|level=+\|climb=+\|level", text)
    (kept,) = (tmp_path / "elsewhere/recordings").iterdir()
    assert f"Report: {kept / 'report.html'}" in text
    assert simharness.check(kept).complete
    replayed = cli(*shlex.split(text.split("Replay: simharness ")[1]), cwd=tmp_path)
    assert replayed.returncode == 1
    assert re.search(r" +MISSED .*", text)[0] in replayed.stdout


def test_errors_stay_with_their_tests_under_xdist_and_each_folder_has_its_own_recognizer(tmp_path):
    easy = SCENARIO.replace("{uniform: [300 ft/min, 700 ft/min]}", "700 ft/min")
    files = {
        "pytest.ini": "[pytest]\nsimharness_recognizer = mine:slopes\nsimharness_seeds = 0\n",
        "a/mine.py": RAISES,
        "a/test_raises.yaml": easy,
        "b/mine.py": RECOGNIZER,
        "b/test_fine.yml": f"seed: 5\n{easy}",
        "b/test_misspelt.yaml": easy.replace("vehicle", "vehicel"),
        "b/conftest.py": "import pytest\n@pytest.fixture(autouse=True)\ndef rig():\n    open('used', 'w').close()\n",
    }
    write(tmp_path, files | OTHER_TOOLS)
    cases = run_pytest(tmp_path, "-n1", "--simharness-out=kept")
    assert {name: outcome for name, (outcome, _) in cases.items()} == {
        "test_raises[seed0]": "error",
        "test_fine[seed5]": "passed",
        "test_misspelt[seed0]": "error",
    }
    assert re.search(r"(?s)ZeroDivisionError.*mine.py:2.*Replay: ", cases["test_raises[seed0]"][1])
    assert "test_misspelt.yaml:1: vehicel" in cases["test_misspelt[seed0]"][1]
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["test_raises-0"]
    assert (tmp_path / "used").exists()


@pytest.mark.parametrize(("option", "expected"), [("-n1", "skipped"), ("--simharness-absent=error", "error")])
def test_absent_hardware(tmp_path, option, expected):
    write(tmp_path, {"test_climb.yaml": SCENARIO})
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as mute, socket.socket() as no_web_api:
        no_web_api.bind(("127.0.0.1", 0))
        mute.bind(no_web_api.getsockname())
        address = f"--simharness-address=127.0.0.1:{mute.getsockname()[1]}"
        ((outcome, text),) = run_pytest(tmp_path, "--simharness-backend=xplane", address, option).values()
    assert outcome == expected
    assert "X-Plane does not answer" in text
    assert not (tmp_path / "recordings").exists()


def test_another_project_pays_nothing_and_keeps_its_own_options(tmp_path):
    conftest = "def pytest_addoption(parser):\n    parser.addoption('--seed')\n    parser.addoption('--backend')\n"
    test = "import json, sys\ndef test_it():\n    with open('loaded', 'w') as f: json.dump(list(sys.modules), f)\n"
    write(tmp_path, OTHER_TOOLS | {"conftest.py": conftest, "test_theirs.py": test})
    only_ours = ["--disable-plugin-autoload", "-p", "simharness"]
    assert run_pytest(tmp_path, *only_ours, "--seed=1") == {"test_it": ("passed", None)}
    loaded = set(json.loads((tmp_path / "loaded").read_text(encoding="utf-8")))
    assert not loaded & {"numpy", "numba", "pandas", "pydantic", "recognizers", "hypothesis"}
    ours = {name.removeprefix("simharness") for name in loaded if name.startswith("simharness")}
    assert ours == {"", ".testing", ".testing.plugin", ".testing.sniffing"}


@pytest.mark.parametrize(
    "text",
    [
        SCENARIO.replace("vehicle: c172\n", ""),
        SCENARIO.replace("steps", "Step"),
        SCENARIO.replace("40 s}", "40 s"),
        "".join(f"  {line}\n" for line in SCENARIO.splitlines()),
        '{"vehicle": "c172", "steps": ["orbit"]}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scenario_is_never_passed_over_for_a_mistake_or_its_form(tmp_path, text, encoding):
    (tmp_path / "test_it.yaml").write_text(text, encoding=encoding, newline="\r\n")
    assert is_scenario(tmp_path / "test_it.yaml")


@pytest.mark.parametrize("key", simharness.Scenario.model_fields)
def test_no_key_of_a_scenario_is_taken_for_another_tool_s(tmp_path, key):
    write(tmp_path, {"test_it.yaml": f"{key}: 1\nsteps:\n  - orbit\n"})
    assert is_scenario(tmp_path / "test_it.yaml")


def test_no_kernel_asserts():
    """pytest rewrites the asserts in an installed plugin's packages, into code that numba cannot compile."""
    for path in (*ROOT.glob("simharness/**/*.py"), *ROOT.glob("recognizers/**/*.py")):
        if "@kernel" in (source := path.read_text(encoding="utf-8")) and "assert " in source:
            for node in ast.walk(ast.parse(source)):
                if any("kernel" in ast.unparse(each) for each in getattr(node, "decorator_list", ())):
                    assert not any(isinstance(part, ast.Assert) for part in ast.walk(node)), (path, node.name)
