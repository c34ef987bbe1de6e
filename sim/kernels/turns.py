"""Lets processes that share a kernel cache compile each kernel once between them."""

import contextlib
import time
from pathlib import Path
from typing import Any

import locket
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher


class CompileInTurn:
    """From now on this process waits for one that is compiling the same kernel, and loads that.

    A kernel's lock is taken before those of its callees, so no two processes wait for each other.
    `cpu_s` is the time spent on loading and compiling.
    """

    def __init__(self) -> None:
        self.cpu_s = 0.0
        self._kernels: list[Any] = []
        compile_alone = Dispatcher.compile

        def compile_in_turn(kernel: Any, signature: Any) -> Any:
            start_s = time.process_time()
            with global_compiler_lock, self._turn(kernel):
                self._kernels.append(kernel)
                try:
                    return compile_alone(kernel, signature)
                finally:
                    self._kernels.pop()
                    self.cpu_s += 0 if self._kernels else time.process_time() - start_s

        Dispatcher.compile = compile_in_turn  # type: ignore[method-assign, assignment]

    @property
    def is_at_work(self) -> bool:
        return bool(self._kernels)

    def _turn(self, kernel: Any) -> Any:
        folder = kernel.stats.cache_path
        if folder is None or kernel in self._kernels or not Path(folder).is_dir():
            return contextlib.nullcontext()
        if not self._kernels:
            kernel.targetctx.refresh()  # slow the first time, and no reason to keep others waiting
        code = kernel.py_func.__code__
        return locket.lock_file(Path(folder) / f"{Path(code.co_filename).stem}.{code.co_name}.lock")
