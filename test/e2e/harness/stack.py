"""Real servers for a test, started by compose/stack on free loopback ports."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .paths import ROOT


class Stack:
    """A folder of running parts. They stop on close(), or when this process ends."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="stowage-test."))

    def run(self, action, *words, stdin=None, env=None):
        result = subprocess.run(
            [ROOT / "compose/stack", action, self.folder, *words], input=stdin, text=True,
            capture_output=True, env={**os.environ, "STACK_OWNER": str(os.getpid()), **(env or {})})
        if result.returncode:
            raise AssertionError(f"stack {action} {' '.join(map(str, words))}: {result.stderr}")
        return result.stdout

    def up(self, *parts, flags=(), env=None):
        """Starts "redis", "moto", "control-plane" or any other part, and waits until it is up."""
        self.run("up", *parts, "--", *flags, env=env)

    def stop(self, *parts):
        self.run("stop", *parts)

    def kubectl(self, *words, stdin=None):
        return self.run("kubectl", *words, stdin=stdin)

    @property
    def settings(self):
        """REDIS_URL, MOTO_URL, KUBECONFIG and so on, for the parts started so far."""
        return dict(line.split("=", 1) for line in (self.folder / "env").read_text().splitlines())

    def pid(self, part):
        return int((self.folder / f"{part}.pid").read_text())

    def is_running(self, part):
        try:
            stat = Path(f"/proc/{self.pid(part)}/stat").read_text()
        except OSError:
            return False
        return not stat.rpartition(") ")[2].startswith("Z")

    def log(self, part):
        """Of all its runs."""
        return (self.folder / f"{part}.log").read_text(errors="replace")

    def close(self):
        self.run("down")
        shutil.rmtree(self.folder)
