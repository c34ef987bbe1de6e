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
        if (path := unread.pop()) not in texts:
            texts[path], imported = _read(path, root)
            unread += imported
    return hashlib.sha256("".join(texts.values()).encode()).hexdigest()


@functools.cache
def _read(file: Path, root: Path) -> tuple[str, list[Path]]:
    """A source's text, and the sources that it imports."""
    text, imported = file.read_text(encoding="utf-8") if file.is_file() else "", []
    for module, names in _OWN_IMPORT.findall(text):
        stem = root.joinpath(*module.split("."))
        imported += [stem.with_suffix(".py"), stem / "__init__.py"]
        imported += [stem / f"{name}.py" for name in re.findall(r"\b[a-z_]+\b", names)]
    return text, [path for path in imported if path.is_file()]


class _FirstCompile(event.Listener):  # type: ignore[misc]
    """Tells the user of the wait, and keeps results from depending on the order of compiling.

    numba compiles its routine for `x ** 2` once, with the options of the first kernel to need it.
    With `fastmath` it would change the last bit of every later kernel's results.
    """

    is_over = False

    def on_start(self, _: object) -> None:
        if not self.is_over:
            self.is_over = True
            logging.getLogger("motefield").warning("Compiling kernels; later runs reuse them.")
            numba.njit("f8(f8, i8)", error_model="numpy", fastmath=False)(lambda x, n: x**n)

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _FirstCompile())
