#!/usr/bin/python3
"""Writes the dashboards to ../dashboards, or to the directory that is named."""
import json
import sys
from pathlib import Path

import fleet
import host
import jobs
import workloads


def main() -> None:
    directory = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "dashboards"
    for dashboard in (fleet.build(), host.build(), workloads.build(), jobs.build()):
        (directory / f"{dashboard['uid']}.json").write_text(json.dumps(dashboard, indent=2) + "\n")


if __name__ == "__main__":
    main()
