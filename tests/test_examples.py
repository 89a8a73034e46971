"""The examples work as they stand, in a copy."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
README = (EXAMPLES / "README.md").read_text(encoding="utf-8")
# pip resolves what the workflow asks for against what is here, and changes nothing. For isolation, 0 means "off".
REHEARSED_INSTALL = {"PIP_DRY_RUN": "1", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}

needs_bash = pytest.mark.skipif(sys.platform == "win32", reason="the commands are for bash")


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLES / "project", tmp_path / "project")


def bash(script, folder):
    environment = os.environ | REHEARSED_INSTALL
    environment |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment |= {"SIMHARNESS_SOURCE": ROOT.as_uri(), "LOKY_MAX_CPU_COUNT": "1"}
    return subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=600
    )


@needs_bash
def test_the_workflow_passes_and_leaves_its_results(project):
    workflow = YAML(typ="safe").load(project / ".github/workflows/recognizer.yml")
    for step in workflow["jobs"]["test"]["steps"]:
        if "run" in step:
            done = bash(step["run"], project)
            assert done.returncode == 0, done.stdout + done.stderr
    assert len(ElementTree.parse(project / "results/scenarios.xml").findall(".//testcase")) == 6
    assert ElementTree.parse(project / "results/gate.xml").findall(".//testcase")
    assert not (project / "recordings").exists()


@needs_bash
def test_the_wider_scenario_finds_failures(project):
    for command in re.findall(r"^simharness .*", README, re.MULTILINE):
        done = bash(command, project)
        assert done.returncode == 1, done.stdout + done.stderr


def test_the_walkthrough_tells_the_truth(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names = runpy.run_path(str(EXAMPLES / "walkthrough.py"), run_name="__main__")
    assert [names[name].passed for name in ("before", "after", "relapse")] == [False, True, False]
    assert names["worst"].scores["false_alarms"] > 3


def test_the_links_lead_somewhere():
    assert [link for link in re.findall(r"\]\(([^)#]+)", README) if not (EXAMPLES / link).exists()] == []
