"""Reads a study file: plain YAML 1.2 values, however an editor or a web page has treated the text."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError

from pipeline_lib.config.study import Study, parse_study
from pipeline_lib.encoding import encoding_of
from pipeline_lib.errors import StudyError
from pipeline_lib.limits import MAX_STUDY_BYTES

_PATH_KEYS = "data|results"
_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + kind for kind in ("map", "seq", "str", "int", "float", "bool", "null", "merge")}
_CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019\u201a"


def load_study(path: Path) -> Study:
    text = _tidy(_read(path))
    try:
        config = _values(text)
    except MarkedYAMLError as error:
        raise StudyError(_explain(path, text, error)) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise StudyError(
            f"{path}, line {line}: remove the control character; a study is plain text."
        ) from None
    except RecursionError:
        raise StudyError(f"{path}: its values are nested too deeply, or an alias refers to itself.") from None
    except (YAMLError, ValueError, KeyError, OverflowError, AssertionError) as error:
        raise StudyError(f"{path}: this is not valid YAML ({error!s:.100}).") from None
    if not isinstance(config, dict):
        found = "nothing" if config is None else f"{config!r:.60}"
        raise StudyError(
            f"{path}: expected keys and their values, as in `outcome: weight`, but found {found}. "
            "`foldwise init` writes a study for a table."
        )
    return parse_study(config)


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_STUDY_BYTES + 1)
    except OSError as error:
        raise StudyError(f"{path}: {error.strerror}. `foldwise init` writes a study for a table.") from None
    if len(raw) > MAX_STUDY_BYTES:
        raise StudyError(
            f"{path}: a study file may have {MAX_STUDY_BYTES:,} bytes at most; is this the data?"
        )
    if (encoding := encoding_of(raw)) is None:
        raise StudyError(f"{path}: this is not text; save the study as UTF-8.")
    return raw.decode(encoding)


def _tidy(text: str) -> str:
    """Undoes what copying does to a study, and keeps every line's number."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\N{BYTE ORDER MARK}"))
    text = re.sub(r"(?m)^(```.*|[ \t]+(#.*)?)$", "", text)
    # Outside quotes, a no-break space or a tab after the indentation is a space.
    text = re.sub(r"""('[^'\n]*'|"[^"\n]*"|^ *\t+)|[\t\xa0]""", lambda m: m[1] or " ", text, flags=re.M)
    # In double quotes, the \n of C:\new would be a line break.
    return re.sub(rf"(?m)^(?:{_PATH_KEYS}) *:[^#\n]*", lambda m: re.sub(r"\\\\?", "/", m[0]), text)


def _values(text: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    root = yaml.compose(text)
    if root is None:
        return None
    _checked_size(root, {})
    return yaml.constructor.construct_document(root)


def _checked_size(node: Node, sizes: dict[int, int]) -> int:
    """The size of a node with its aliases written out, found without writing them out."""
    if id(node) in sizes:
        return sizes[id(node)]
    if isinstance(node, ScalarNode):
        _keep_as_written(node)
        size = 1 + len(node.value)
    elif isinstance(node, MappingNode):
        size = 1 + sum(_checked_size(part, sizes) for pair in node.value for part in pair)
        _check_keys(node)
    else:
        size = 1 + sum(_checked_size(item, sizes) for item in node.value)
    if str(node.tag) not in _PLAIN_TAGS:
        raise _fault(node, "a study holds plain values only; put quotes around text that starts with !")
    if size > MAX_STUDY_BYTES:
        raise _fault(node, f"written out, the aliases pass the limit of {MAX_STUDY_BYTES:,} bytes")
    sizes[id(node)] = size
    return size


def _keep_as_written(node: ScalarNode) -> None:
    """A name such as 007 or 2024-01-31 stays text, and curly quotes count as quotes."""
    if node.style:
        return
    if node.value.startswith(tuple(_CURLY_QUOTES)):
        if node.value[-1] not in _CURLY_QUOTES:
            raise _fault(node, "replace the curly quotes with straight ones")
        node.value = node.value[1:-1]
    if re.fullmatch(r"0\d+|\d+(_\d+)+|=", node.value) or node.tag == _TAG + "timestamp":
        node.tag = _TAG + "str"


def _check_keys(node: MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if not isinstance(key, ScalarNode):
            raise _fault(key, "a key must be a name, not a list or a mapping")
        if key.value in lines:
            raise _fault(key, f"the key {key.value!r} is also on line {lines[key.value]}; keep one of them")
        lines[key.value] = key.start_mark.line + 1


def _fault(node: Node, problem: str) -> MarkedYAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _explain(path: Path, text: str, error: MarkedYAMLError) -> str:
    lines = [*text.split("\n"), ""]
    problem, at = str(error.problem), error.problem_mark.line
    if re.match(r" *\t", lines[at]):
        problem = "it is indented with a tab; use spaces"
    elif "expected ':'" in problem:
        problem, at = "write a key as `key: value`, with a space after the colon", error.context_mark.line
    elif error.context_mark and re.search("flow (sequence|mapping)|quoted scalar", error.context or ""):
        problem, at = (
            f"a bracket or a quote opened here does not close well ({problem})",
            error.context_mark.line,
        )
    elif "mapping values" in problem or "block end" in problem:
        problem = "check the indentation and the colons here and on the line above, and quote text with ': '"
    return f"{path}, line {at + 1} ({lines[at].strip()!r:.60}): {problem}."
