"""Secrets that pass through a running system reach no log, no bus message and no key in Redis."""

import re
import subprocess

from harness import BIN, SERVICES, SandboxTest, objects

CANARY = "canary-7f3a9"


class Secrets(SandboxTest):
    def test_tokens_user_data_and_what_pods_are_told_go_nowhere(self):
        self.start(flags=dict.fromkeys(SERVICES, ["--log-level=debug", "--heartbeat=200ms"]))
        settings = self.stack.settings
        traffic = self.stack.folder / "tap.out"
        with traffic.open("w") as out:
            tap = subprocess.Popen([BIN / "stowage", "bus", "tap", "--heartbeats", "--redis-url",
                                    settings["REDIS_URL"]], stdout=out)
        self.addCleanup(tap.wait)
        self.addCleanup(tap.terminate)
        self.wait_for(lambda: "cluster.view.heartbeat" in traffic.read_text(), "the tap to listen")

        deployment = objects.deployment("visible", 1, annotations={"example.com/token": CANARY})
        deployment["spec"]["template"]["spec"]["containers"][0].update(
            args=[CANARY], env=[{"name": "PASSWORD", "value": CANARY}])
        self.kube.patch("EC2NodeClass", "default", {"spec": {"userData": f"echo {CANARY}"}})
        self.kube.create(deployment)
        self.wait_for_pods(1)

        def redis(*words):
            return subprocess.run(["redis-cli", "-u", settings["REDIS_URL"], *words], check=True,
                                  capture_output=True).stdout.decode(errors="replace")

        def stored():
            return "".join(redis("get", key) + redis("hgetall", key)
                           for key in redis("keys", "*").split())

        self.wait_for(lambda: "visible" in stored(), "a snapshot with the pod")
        self.assertIn("visible", traffic.read_text())
        places = {"Redis": stored(), "the bus": traffic.read_text(),
                  **{f"{service}'s log": self.stack.log(service) for service in SERVICES}}
        tokens = [re.search(r'token: "(.+)"', path.read_text())[1]
                  for path in self.stack.folder.glob("*.kubeconfig")]
        self.assertTrue(tokens)
        for place, text in places.items():
            for secret in (CANARY, *tokens):
                self.assertFalse(secret in text, f"{secret[:12]} reached {place}")
