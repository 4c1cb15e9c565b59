"""The player's skills: a tree of paths such as `fitness/cardio`."""

from collections.abc import Iterable

from grind_core.errors import GrindError
from grind_core.text import printable, shorten

MOST_SKILLS = 20
LONGEST_PATH = 100


def skill_paths(names: Iterable[str]) -> tuple[str, ...]:
    """Tidy what was typed: `#Fitness / Trail running` is `fitness/trail-running`."""
    paths: dict[str, None] = {}
    for name in (piece for given in names for piece in given.split(",") if piece.strip()):
        parts = ["-".join(part.lower().split()) for part in name.strip().lstrip("#").split("/")]
        path = "/".join(part for part in parts if part)
        if not path or len(path) > LONGEST_PATH or path != printable(path):
            raise GrindError(
                f'"{shorten(name, 40)}" is not a skill. Write a path of up to '
                f"{LONGEST_PATH} characters, such as fitness/cardio."
            )
        paths[path] = None
    if len(paths) > MOST_SKILLS:
        raise GrindError(f"That is {len(paths)} skills. Name at most {MOST_SKILLS}.")
    return tuple(paths)


def with_ancestors(paths: Iterable[str]) -> set[str]:
    split = (path.split("/") for path in paths)
    return {"/".join(parts[:depth]) for parts in split for depth in range(1, len(parts) + 1)}
