"""The node's parameters, from its YAML files and from `name:=value` words."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ntrans_ros.errors import NTransError
from ntrans_ros.stream.settings import Settings

_NODE_NAMES = ("ntrans", "*", "**")
_ONLY_FOR_ROS = ("use_sim_time", "qos_overrides", "start_type_description_service")


def load_settings(file: Path | None, assignments: Sequence[str]) -> Settings:
    """The defaults, then the file's sections for a node named ntrans, then the assignments."""
    values: dict[str, Any] = {}
    if file:
        sections = list(_sections(_parse(file, str(file)), ""))
        if not sections:
            raise NTransError(f"{file} has no `ros__parameters` under `/**` or `ntrans`")
        for section in sections:
            values |= section
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise NTransError(f"a parameter is set as name:=value, not {assignment!r}")
        values[name.removesuffix(":")] = _parse(text, assignment) if text else ""
    return Settings().changed(
        {name: value for name, value in values.items() if not str(name).startswith(_ONLY_FOR_ROS)}
    )


def _parse(source: Path | str, label: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(source)  # YAML 1.2, which reads 1e-3 as a number, as ROS does
    except (YAMLError, ValueError) as error:
        raise NTransError(f"{label} is not valid YAML: {' '.join(str(error).split())}") from error


def _sections(tree: Any, node: str) -> Iterator[dict[str, Any]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key != "ros__parameters":
            yield from _sections(branch, str(key))
        elif node.rpartition("/")[2] in _NODE_NAMES and isinstance(branch, dict):
            yield branch
