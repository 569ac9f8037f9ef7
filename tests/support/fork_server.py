"""Starts `benchyard` commands quickly, by forking a process that has already done the imports.

Most of a command's CPU time goes into imports, and the tests run hundreds of commands. A forked
command is still a process of its own, with its own environment, signals and exit status.

Run as a script, this file is the fork server. It reads one JSON request a line, and answers each.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import time


class ForkServer:
    """A fork server that runs the script `preload`. It starts with its first command."""

    def __init__(self, preload, environment):
        self._command = [sys.executable, "-P", __file__, preload]
        self._environment = environment
        self._process = None
        self._lock = threading.Lock()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.kill()
            self._process.communicate()

    def start(self, command, stdout, stderr, cwd, env, imports_again):
        """Like `subprocess.Popen`, but `stdout` and `stderr` must be files that have a name.

        With `imports_again`, the command uses none of Benchyard's preloaded modules.
        """
        outputs = [stdout.name, stderr.name]
        request = {"command": command, "outputs": outputs, "cwd": str(cwd), "environment": env}
        return ForkedProcess(self, self.ask(imports_again=imports_again, **request))

    def ask(self, **request):
        with self._lock:
            if self._process is None:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
                self._process = subprocess.Popen(self._command, env=self._environment, **pipes)
            print(json.dumps(request), file=self._process.stdin, flush=True)
            reply = self._process.stdout.readline()
        assert reply, "the fork server has ended; its error is on standard error"
        return json.loads(reply)


class ForkedProcess:
    """The part of `subprocess.Popen` that the tests use."""

    def __init__(self, server, pid):
        self._server, self.pid, self.returncode = server, pid, None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._server.ask(poll=self.pid)
        return self.returncode

    def wait(self):
        while self.poll() is None:
            time.sleep(0.01)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _serve():
    """Answers requests until the input ends. Only a forked child returns, with its request."""
    for line in sys.stdin:
        request = json.loads(line)
        if "poll" in request:
            has_ended, status = os.waitpid(request["poll"], os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if has_ended else None
        elif (reply := os.fork()) == 0:
            return request
        print(json.dumps(reply), flush=True)
    sys.exit()


def _run_command(command, outputs, cwd, environment, imports_again):
    for descriptor, path in enumerate([os.devnull, *outputs]):
        opened = os.open(path, os.O_RDWR | os.O_APPEND)
        os.dup2(opened, descriptor)
        os.close(opened)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    if imports_again:
        for name in [name for name in sys.modules if name.startswith("benchyard")]:
            del sys.modules[name]
    sys.argv = command
    try:
        runpy.run_path(command[0], run_name="__main__")
    except SystemExit as end:
        if not isinstance(end.code, int | None):
            raise
        _exit_quickly(end.code or 0)


def _exit_quickly(status):
    """Ends as Python does, but without taking the modules apart, which copies all their pages."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    gc.disable()
    runpy.run_path(sys.argv[1])
    gc.freeze()  # A collection in a child would otherwise copy every page of the fork server.
    gc.enable()
    _run_command(**_serve())
