"""The `kernel` decorator: numba compilation with a disk cache that is never stale."""

import functools
import hashlib
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(
    r"^from ((?:sim|protocols|motefield)[\w.]*) import (\([^)]*|.*)", re.MULTILINE
)


def kernel(**options: object) -> Callable[[F], F]:
    """Compiles a function on first use; `options` go to `numba.njit`."""

    def compiled(function: F) -> F:
        if numba.config.DISABLE_JIT:
            return np.errstate(all="ignore")(function)  # hashes overflow on purpose
        dispatcher = numba.njit(cache=True, error_model="numpy", **options)(function)
        # numba watches only the kernel's own file, and would miss a change in a callee's.
        stamp = source_stamp(Path(function.__code__.co_filename))
        dispatcher._cache._cache_file._source_stamp = stamp  # noqa: SLF001
        return dispatcher  # type: ignore[no-any-return]

    return compiled


def record_type(fields: list[Any], *, align: bool = True) -> np.dtype[Any]:
    """A structured type whose fields are attributes in Python, as they are in a kernel."""
    return np.dtype((np.record, np.dtype(fields, align=align)))


def bind(function: Any, fixed: tuple[object, ...], *sample: object) -> Callable[..., Any]:
    """A kernel with its first arguments fixed, and the rest typed like `sample`.

    Calls skip numba's type dispatch, which costs more than a frame's radio work.
    """
    if numba.config.DISABLE_JIT:
        return functools.partial(function, *fixed)
    entry_point = function.compile(tuple(numba.typeof(value) for value in (*fixed, *sample)))
    return functools.partial(entry_point, *fixed)


@functools.cache
def source_stamp(file: Path, root: Path = _ROOT) -> str:
    """A hash of `file` and of every source that it imports, directly or not."""
    texts: dict[Path, str] = {}
    unread = [file]
    while unread:
        path = unread.pop()
        if path not in texts and path.is_file():
            texts[path] = path.read_text(encoding="utf-8")
            for module, names in _OWN_IMPORT.findall(texts[path]):
                stem = root.joinpath(*module.split("."))
                unread += [stem.with_suffix(".py"), stem / "__init__.py"]
                unread += [stem / f"{name}.py" for name in re.findall(r"\b[a-z_]+\b", names)]
    return hashlib.sha256("".join(texts.values()).encode()).hexdigest()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            logging.getLogger("motefield").warning("Compiling kernels; later runs reuse them.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
