"""Keeps the ranks of an mpi4py communicator in step, where Python checks what each has given."""

from collections.abc import Callable
from typing import Any, TypeVar

from ._arrays import is_instance

T = TypeVar("T")


class Ranks:
    def __init__(self, comm: Any) -> None:
        if comm is not None and not (is_instance(comm, "mpi4py.MPI", "Intracomm") and comm):
            raise TypeError(f"comm must be an intracommunicator of mpi4py, but is {comm!r}")
        self._comm = comm if comm is not None and comm.size > 1 else None

    @property
    def is_alone(self) -> bool:
        return self._comm is None

    @property
    def handle(self) -> int | None:
        return None if self._comm is None else int(self._comm.py2f())

    def gather(self, own: T) -> list[T]:
        return [own] if self._comm is None else list(self._comm.allgather(own))

    def together(self, work: Callable[[], T]) -> T:
        """If it raises on any rank it does on all, so that none waits for ever."""
        if self._comm is None:
            return work()
        try:
            result = work()
        except Exception as error:
            self.gather((isinstance(error, TypeError), str(error)))
            raise
        faults: list[Any] = self.gather(None)
        for rank, fault in enumerate(faults):
            if fault is not None:
                raise (TypeError if fault[0] else ValueError)(f"rank {rank}: {fault[1]}")
        return result
