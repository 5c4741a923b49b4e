"""AWS's own client library, as a peer that shares no code with ours."""

import json
import shutil
import subprocess
from pathlib import Path


class Boto:
    def __init__(self, endpoint_url):
        # The interpreter that runs moto is sure to have botocore.
        with open(shutil.which("moto_server")) as script:
            python = script.readline().removeprefix("#!").split()
        self.process = subprocess.Popen(
            [*python, "-I", Path(__file__).with_name("boto_bridge.py"), endpoint_url], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, service, operation, **parameters):
        """A refusal is returned, with the key "Error"."""
        print(json.dumps([service, operation, parameters]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def close(self):
        self.process.communicate()
