"""What the papers' benchmarks share: their options, results that are kept for resuming, and tables over seeds."""

import argparse
import json
import statistics
import sys
import time
from pathlib import Path

from recognizers.learning.files import put


def options(paper, description):
    """Add the paper's own options to this parser."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dataset", type=Path, help="a recording of your own; by default the task is generated")
    parser.add_argument("--out", type=Path, default=Path("recordings", paper), help="run again, it goes on there")
    parser.add_argument("--preset", default="small")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", action="append", default=[], help="measure only rows whose name has this text")
    parser.add_argument("--workers", type=int)
    return parser


class Study:
    """Measures each row once for each seed, and rewrites `tables.md` as it goes."""

    def __init__(self, asked):
        self.asked, self.out, self._tables = asked, asked.out, []
        self.out.mkdir(parents=True, exist_ok=True)
        self._file = self.out / "results.json"
        task = {key: str(value) for key, value in vars(asked).items() if key not in ("out", "seeds", "only", "workers")}
        self._stored = json.loads(self._file.read_bytes()) if self._file.exists() else {"task": task, "rows": {}}
        if self._stored["task"] != task:
            sys.exit(f"{self.out} holds results for {self._stored['task']}. Choose another --out.")

    def table(self, title, rows, paper=None):
        """`rows` maps a name to a function from a seed to figures. `paper` maps a name to the paper's figures."""
        results = {name: self._measured(name, measure) for name, measure in rows.items()}
        columns = list(dict.fromkeys(key for seeds in results.values() for figures in seeds for key in figures))
        lines = [["", "seeds", *columns], ["---"] * (len(columns) + 2)]
        for name, seeds in results.items():
            lines.append(
                [name, str(len(seeds)), *(_spread([each[key] for each in seeds if key in each]) for key in columns)]
            )
        for name, figures in (paper or {}).items():
            lines.append([f"{name} (the paper, on other data)", "", *(str(figures.get(key, "")) for key in columns)])
        text = "\n".join([f"## {title}", "", *(f"| {' | '.join(line)} |" for line in lines), ""])
        self._tables.append(text)
        put(self.out / "tables.md", "\n".join(self._tables).encode())
        print(text, flush=True)

    def _measured(self, name, measure):
        """A row of one name is the same in every table."""
        own = self._stored["rows"].setdefault(name, {})
        wanted = not self.asked.only or any(text in name for text in self.asked.only)
        for seed in range(self.asked.seeds if wanted else 0):
            if str(seed) not in own:
                began_s = time.monotonic()
                own[str(seed)] = {key: float(value) for key, value in measure(seed).items()}
                put(self._file, json.dumps(self._stored, indent=1).encode())
                print(f"{name}, seed {seed}: {own[str(seed)]} in {time.monotonic() - began_s:.0f} s", file=sys.stderr)
        return list(own.values())


def _spread(values):
    """The mean and the standard deviation."""
    if len(values) < 2:
        return f"{values[0]:.4g}" if values else ""
    return f"{statistics.mean(values):.4g} +- {statistics.stdev(values):.2g}"
