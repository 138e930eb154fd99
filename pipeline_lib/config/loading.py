"""Reads a study file."""

from pathlib import Path

from ruamel.yaml import YAML

from pipeline_lib.config.study import Study, parse_study


def load_study(path: Path) -> Study:
    return parse_study(YAML(typ="safe", pure=True).load(path))
