"""`stowage plan`, `explain` and `snapshot` on a real API server that Stowage does not manage."""

import json
import os
import re
import subprocess
import unittest

from harness import BIN, Stack, objects, stowage
from harness.kube import Kube
from test_plan import node

SEARCH = ("--work-limit", "20000", "--threads", "1")
SAMPLE = ("--catalog", "sample", *SEARCH)


def cluster():
    """A managed node group's three nodes with a few pods each, a Fargate node and a strange one."""
    nodes = [node(f"acme-{i}") for i in range(3)] + [node("fargate-1"), node("odd", "z9.huge")]
    nodes[3]["metadata"]["labels"] = {"eks.amazonaws.com/compute-type": "fargate"}
    for item in nodes:
        item["metadata"]["labels"]["eks.amazonaws.com/nodegroup"] = "acme-workers"
        item["status"]["conditions"] = [{"type": "Ready", "status": "True"}]
    pods = [objects.pod(f"acme-web-{i}", nodeName=f"acme-{i}", image="secret.example/acme")
            for i in range(3)]
    pods += [objects.pod(f"acme-db-{i}", nodeName=f"acme-{i}",
                         affinity=objects.one_per_node("acme-db")) for i in range(2)]
    for item in pods[3:]:
        item["metadata"]["labels"] = {"app": "acme-db"}
    pods[0]["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "secret"}]
    return nodes + pods


class LivePlan(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.stack = Stack()
        cls.addClassCleanup(cls.stack.close)
        cls.stack.up("etcd", "kube-apiserver")
        kube = Kube(cls.stack)
        cls.addClassCleanup(kube.close)
        kube.create(*({"kind": "ServiceAccount", "metadata": {"name": name}}
                      for name in ("default", "reader")), *cluster())
        cls.stack.kubectl("create", "clusterrole", "lister", "--verb=list", "--resource=*.*")
        cls.stack.kubectl("create", "clusterrolebinding", "lister", "--clusterrole=lister",
                          "--serviceaccount=default:reader")

    def kubeconfig(self, account="reader"):
        token = self.stack.kubectl("create", "token", account).strip()
        path = self.stack.folder / f"{account}.config"
        path.write_text(re.sub(r'token: "[^"]*"', f'token: "{token}"',
                               (self.stack.folder / "kubeconfig").read_text()))
        return path

    def succeed(self, *words, **keywords):
        done = stowage(*words, env={"KUBECONFIG": str(self.kubeconfig())}, **keywords)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def plan(self, *words, **keywords):
        return json.loads(self.succeed("plan", *SAMPLE, "-o", "json", *words, **keywords))

    def test_an_account_that_can_only_list_is_shown_a_saving(self):
        data = self.plan()
        self.assertLess(data["costPerHour"], data["currentCostPerHour"] / 2)
        self.assertEqual({n["name"]: n["pinned"] for n in data["currentNodes"] if "pinned" in n},
                         {"fargate-1": "it is a Fargate node",
                          "odd": "the catalog has no price for it"})

    def test_an_account_that_cannot_list_is_told_so(self):
        done = stowage("plan", *SAMPLE, "--kubeconfig", self.kubeconfig("default"))
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("forbidden", done.stderr)

    def test_the_accounts_prices_are_used_with_credentials_and_the_sample_without(self):
        self.stack.up("sandbox", flags=["--instance-types=m5.*"])
        env = {"KUBECONFIG": str(self.kubeconfig()), "HOME": str(self.stack.folder),
               "AWS_ENDPOINT_URL": self.stack.settings["SANDBOX_URL"], "AWS_REGION": "us-east-1"}
        for key, is_sample in (("test", False), ("", True)):
            done = stowage("plan", *SEARCH, "-o", "json",
                           env={**env, "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": key})
            self.assertEqual(json.loads(done.stdout)["catalog"]["sample"], is_sample, done.stderr)
            self.assertEqual("cannot read the AWS account's prices" in done.stderr, is_sample)

    def test_files_can_be_planned_on_top_of_the_cluster(self):
        data = self.plan("--live", "-f", "-", stdin=json.dumps(objects.deployment("new", 4)))
        self.assertEqual(data["requested"]["pods"], 9)

    def test_it_is_a_kubectl_plugin(self):
        done = subprocess.run(
            ["kubectl", "stowage", "explain", "node", "fargate-1", "--context", "sandbox", *SAMPLE],
            env={**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}",
                 "KUBECONFIG": str(self.kubeconfig())}, text=True, capture_output=True)
        self.assertIn("It stays because it is a Fargate node.", done.stdout, done.stderr)

    def test_a_snapshot_holds_no_secret_and_gives_the_same_plan(self):
        snapshot = self.succeed("snapshot")
        self.assertNotIn("secret", snapshot)
        self.assertEqual(self.plan("-f", "-", stdin=snapshot), self.plan())

    def test_a_disguised_snapshot_holds_no_name_and_costs_the_same(self):
        snapshot = self.succeed("snapshot", "--disguise")
        self.assertNotIn("acme", snapshot)
        disguised, plain = self.plan("-f", "-", stdin=snapshot), self.plan()
        for key in ("requested", "currentCostPerHour", "costPerHour", "movedPods"):
            self.assertEqual(disguised[key], plain[key])
