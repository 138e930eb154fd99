"""The code and the packages that a job's result depends on."""

import importlib.metadata
import re
import sys
from functools import cache
from pathlib import Path

from pipeline_lib.config.learners import Learner
from pipeline_lib.digests import digest
from pipeline_lib.learners.classes import build_estimator, learner_modules
from pipeline_lib.plan.job import module_of

LIBRARY = Path(__file__).resolve().parents[1]
NUMERICAL = ("numpy", "scipy")
RULE_PACKAGES = {"report": ("jinja2", "pandas"), "publish": ("pandas", "pyarrow")}
DISTRIBUTIONS = {"sklearn": "scikit-learn"}
IMPORT = re.compile(rb"^\s*(?:from|import) (pipeline_lib\.[\w.]+)(?: import (\w+))?", re.MULTILINE)


@cache
def package_version(module: str) -> str:
    try:
        return importlib.metadata.version(DISTRIBUTIONS.get(module, module))
    except importlib.metadata.PackageNotFoundError:
        return str(getattr(sys.modules.get(module), "__version__", "unknown"))


@cache
def code_digest(rule: str) -> str:
    """Of every library file that the rule imports, however indirectly, and of the templates beside them."""
    sources: dict[Path, bytes] = {}
    waiting = [module_of(rule)]
    while waiting:
        path = LIBRARY.joinpath(*waiting.pop().split(".")[1:]).with_suffix(".py")
        if path not in sources and path.is_file():
            sources[path] = path.read_bytes()
            for module, name in IMPORT.findall(sources[path]):
                waiting += [module.decode(), f"{module.decode()}.{name.decode() or '_'}"]
    for folder in {path.parent for path in sources}:
        sources |= {path: path.read_bytes() for path in folder.glob("templates/*")}
    return digest([sources[path].replace(b"\r\n", b"\n") for path in sorted(sources)])


def rule_versions(rule: str) -> dict[str, str]:
    packages = (*NUMERICAL, *RULE_PACKAGES.get(rule, ()))
    return {"code": code_digest(rule)} | {name: package_version(name) for name in packages}


def learner_versions(learner: Learner) -> dict[str, str]:
    """A class's own source counts as well, since a user's module changes without a new version."""
    versions = {
        DISTRIBUTIONS.get(name, name): package_version(name) for name in sorted(learner_modules(learner))
    }
    for member in learner.ensemble:
        versions |= learner_versions(member)
    if learner.class_name:
        modules = [
            learner.class_name.rpartition(".")[0],
            *(kind.__module__ for kind in type(build_estimator(learner)).__mro__),
        ]
        files = [
            getattr(sys.modules[module], "__file__", None)
            for module in modules
            if module.partition(".")[0] != "sklearn"
        ]
        if sources := [Path(file).read_bytes() for file in files if file]:
            versions[learner.class_name] = digest(sources)[:12]
    return versions
