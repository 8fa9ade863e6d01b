"""MkDocs' hook: the site is laid out as the repository is, so one link works in both."""

from pathlib import Path
from typing import Any

from griffe import Class, Extension
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
_BESIDE_THE_DOCS = (
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "CITATION.cff",
    "notebooks/tour.ipynb",
    "scripts/lesson.py",
    "scripts/lesson_defaults.py",
)
_PACKAGES = (
    "bj_env",
    "bj_env.envs",
    "bj_env.evaluation",
    "bj_env.rules",
    "bj_env.table",
    "bj_env.solver",
    "bj_env.simulation",
    "bj_env.counting",
    "bj_env.language",
    "bj_env.offline",
    "bj_env.analysis",
    "bj_env.envs.sb3",
    "bj_env.errors",
    "bj_agents",
    "bj_agents.benchmark",
    "bj_agents.training",
    "bj_agents.cli",
)


class WithoutPrivateFields(Extension):
    """Leaves a dataclass's private fields out of its signature in the reference."""

    def on_class(self, *, cls: Class, **_: Any) -> None:
        for parameter in list(cls.parameters):
            if parameter.name.startswith("_") and parameter.annotation:
                del cls.parameters[parameter.name]


def on_config(config: Any) -> None:
    config.nav.append({"Python": [{name: f"reference/{name}.md"} for name in _PACKAGES]})


def on_files(files: Files, config: Any) -> Files:
    of_the_theme = [each for each in files if each.src_dir != config.docs_dir]
    in_docs = [f"docs/{each.src_uri}" for each in files if each.src_dir == config.docs_dir]
    own = [
        File(path, str(ROOT), config.site_dir, config.use_directory_urls)
        for path in (*_BESIDE_THE_DOCS, *in_docs)
    ]
    reference = [
        File.generated(config, f"reference/{name}.md", content=f"::: {name}\n")
        for name in _PACKAGES
    ]
    return Files([*of_the_theme, *own, *reference])
