"""The program that runs a worker, and ends every process below it once the work is over.

That is when the worker ends, when the keeper is terminated, or when the caller has gone, even by
being killed. It is a process of its own because a compiled solver or a hung simulator may never
let the worker's Python run. It imports nothing of evenhand's, so that it starts quickly.

Its arguments are the caller's process ID, the worker's Python code, and that code's arguments. Its
exit code is the worker's or, as in a shell, 128 plus the number of the signal that ended it.
"""

import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

SIGNALLED = 128
_POLL_SECONDS = 0.1
_SECONDS_TO_DIE = 5

if sys.platform == "win32":
    from ctypes import wintypes

    _EXTENDED_LIMIT_INFORMATION = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

        _fields_ = (
            ("time_limits", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set_sizes", ctypes.c_size_t * 2),
            ("most_processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
            ("io_counters", ctypes.c_uint64 * 6),
            ("memory_sizes", ctypes.c_size_t * 4),
        )

    def keep(caller: int, command: list[str]) -> int:
        """Run the command in a job object, which Windows ends with this process."""
        _join_new_job()
        watched = psutil.Process(caller)

        def end_with_caller() -> None:
            watched.wait()
            os._exit(1)

        threading.Thread(target=end_with_caller, daemon=True).start()
        return subprocess.call(command, stdin=sys.stdin, stdout=sys.stdout)

    def _join_new_job() -> None:
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        if not (
            kernel.SetInformationJobObject(
                job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
            and kernel.AssignProcessToJobObject(job, wintypes.HANDLE(kernel.GetCurrentProcess()))
        ):
            raise ctypes.WinError(ctypes.get_last_error())

else:
    _PR_SET_CHILD_SUBREAPER = 36

    def keep(caller: int, command: list[str]) -> int:
        """Run the command in a process group, and then kill that and all other descendants."""
        if sys.platform == "linux":  # Orphans then stay our descendants, whatever their group.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        endings: queue.SimpleQueue[object] = queue.SimpleQueue()  # Signal handlers may use it.
        signal.signal(signal.SIGTERM, lambda number, _: endings.put(number))
        worker = subprocess.Popen(command, process_group=0)
        reaped = ThreadPoolExecutor(1).submit(_reap_until, worker.pid)
        reaped.add_done_callback(endings.put)
        while os.getppid() == caller:
            with suppress(queue.Empty):
                endings.get(timeout=_POLL_SECONDS)
                break
        killed = _kill_descendants()
        with suppress(OSError):  # The group is empty.
            os.killpg(worker.pid, signal.SIGKILL)
        code = worker.returncode = reaped.result()
        psutil.wait_procs(killed, _SECONDS_TO_DIE)
        return code if code >= 0 else SIGNALLED - code

    def _reap_until(worker: int) -> int:
        """Collect the children that end until the worker does, and return its exit code."""
        while True:
            pid, status = os.wait()
            if pid == worker:
                return os.waitstatus_to_exitcode(status)

    def _kill_descendants() -> set[psutil.Process]:
        """Kill them all, with any that they start meanwhile."""
        killed: set[psutil.Process] = set()
        while found := set(psutil.Process().children(recursive=True)) - killed:
            for process in found:
                with suppress(psutil.Error):  # It has ended, or is another user's.
                    process.kill()
            killed |= found
        return killed


if __name__ == "__main__":
    sys.exit(keep(int(sys.argv[1]), [sys.executable, "-c", *sys.argv[2:]]))
