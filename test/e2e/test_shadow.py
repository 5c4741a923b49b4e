"""Shadow mode: all five services beside a cluster that they do not manage."""

import json
import re

from harness import SERVICES, SandboxTest, objects

READER = {"kind": "ServiceAccount", "name": "reader", "namespace": "default"}


class Shadow(SandboxTest):
    def read_only_kubeconfig(self):
        self.kube.create(
            {"kind": "ServiceAccount", "metadata": {"name": "reader"}},
            {"kind": "ClusterRole", "metadata": {"name": "reader"},
             "rules": [{"apiGroups": ["*"], "resources": ["*"],
                        "verbs": ["get", "list", "watch"]}]},
            {"kind": "ClusterRoleBinding", "metadata": {"name": "reader"}, "subjects": [READER],
             "roleRef": {"kind": "ClusterRole", "name": "reader"}})
        config = json.loads(self.stack.kubectl("config", "view", "--raw", "-o", "json"))
        token = self.stack.kubectl("create", "token", "reader").strip()
        config["users"][0]["user"] = {"token": token}
        path = self.stack.folder / "reader.kubeconfig"
        path.write_text(json.dumps(config))
        return path

    def refused_requests(self):
        """The API server's own count, so that a write cannot go unnoticed by failing."""
        pattern = r'^authorization_attempts_total\{result="(?:no-opinion|denied)"\} (\d+)'
        return sum(map(int, re.findall(pattern, self.kube.text("GET", "/metrics"), re.M)))

    def test_it_exports_what_it_would_do_and_writes_nothing(self):
        self.start(pool=objects.pool(instance_types=["m5.4xlarge"]))
        self.kube.create(objects.deployment("web", 2))
        self.wait_for_pods(2)
        instance = self.wait_until_accounted_for()[0]
        self.stop(*SERVICES)

        # Each of these would make the active services act.
        self.kube.patch("NodePool", "default", {"spec": objects.pool()["spec"]})
        self.kube.create(objects.pod("large", cpu="20"))
        self.cloud.event("spot-warning", instance["id"], delayMs=600000)
        kubeconfig = f"--kubeconfig={self.read_only_kubeconfig()}"
        self.flags = {service: ["--mode=shadow", kubeconfig] for service in SERVICES}
        self.flags["catalog"] = ["--mode=shadow"]
        self.flags["solver"] = ["--mode=shadow", "--consolidation-interval=1s"]
        refused, calls = self.refused_requests(), len(self.cloud.calls())
        self.up(*SERVICES)

        self.wait_for(lambda: self.metric("solver", "stowage_planned_launches") == 1, "a plan")
        self.kube.delete("Pod", "large")
        self.wait_for(lambda: self.metric("solver", "stowage_saving_dollars_per_hour") > 0.5,
                      "a saving")
        self.assertEqual(self.refused_requests(), refused)
        actions = {call["action"] for call in self.cloud.calls()[calls:]}
        self.assertEqual([each for each in actions if not re.match("Describe|Get|List", each)], [])
        self.assertIn("DescribeInstanceTypes", actions)

        with self.assertRaisesRegex(AssertionError, "forbidden"):
            self.stack.kubectl(kubeconfig, "create", "namespace", "counted")
        self.assertGreater(self.refused_requests(), refused)
