"""AWS's own client library, as a peer that shares no code with ours."""

import json
import os
import subprocess
from pathlib import Path


def python_with_botocore():
    """moto needs botocore, so the interpreter beside it has that."""
    for folder in map(Path, os.get_exec_path()):
        probe = [folder / "python3", "-I", "-c", "import botocore"]
        if (folder / "moto_server").exists() and probe[0].exists() and \
                subprocess.run(probe, capture_output=True).returncode == 0:
            return probe[0]
    raise AssertionError("no Python with botocore stands beside moto_server")


class Boto:
    def __init__(self, endpoint_url):
        self.process = subprocess.Popen(
            [python_with_botocore(), "-I", Path(__file__).with_name("boto_bridge.py"),
             endpoint_url], text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, service, operation, **parameters):
        """A refusal is returned, with the key "Error"."""
        print(json.dumps([service, operation, parameters]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def close(self):
        self.process.communicate()
