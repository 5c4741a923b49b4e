"""Generated workloads with every kind of rule, given to the real kube-scheduler.

STOWAGE_TEST_SEEDS="1 2 3" tries other cases.
"""

import os
import random
import sys

from harness import SERVICES, SandboxTest, objects

ZONE = "topology.kubernetes.io/zone"
HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
DEDICATED = {"key": "dedicated", "value": "batch", "effect": "NoSchedule"}


def spread(app, key, skew):
    return {"topologySpreadConstraints": [{
        "labelSelector": objects.selector(app), "topologyKey": key, "maxSkew": skew,
        "whenUnsatisfiable": "DoNotSchedule"}]}


def affinity(kind, app, key):
    term = {"labelSelector": objects.selector(app), "topologyKey": key}
    return {"affinity": {kind: {REQUIRED: [term]}}}


def rules(chance, app, plain_app):
    """Each can be met whatever the others are. With each comes its greatest number of replicas."""
    return [
        (9, spread(app, ZONE, chance.randint(1, 2))),
        (6, spread(app, HOSTNAME, chance.randint(1, 3))),
        (4, affinity("podAntiAffinity", app, HOSTNAME)),
        (3, affinity("podAntiAffinity", app, ZONE)),
        (5, affinity("podAntiAffinity", plain_app, HOSTNAME)),
        (5, affinity("podAffinity", plain_app, ZONE)),
        (4, affinity("podAffinity", app, ZONE)),
        (3, {"hostPort": 8000 + chance.randint(0, 1)}),
        (5, {"nodeSelector": {"kubernetes.io/arch": chance.choice(["amd64", "arm64"])}}),
        (4, {"nodeSelector": {"team": "batch"}, "tolerations": [DEDICATED]}),
    ]


def generate(seed):
    """Deployments: one with no rule, and one for each rule, with sizes and counts by chance."""
    chance = random.Random(seed)
    plain_app = f"case{seed}-plain"
    deployments = [objects.deployment(plain_app, chance.randint(2, 6))]
    for number in range(len(rules(chance, "", ""))):
        app = f"case{seed}-rule{number}"
        most, rule = rules(chance, app, plain_app)[number]
        port = rule.pop("hostPort", None)
        deployments.append(objects.deployment(
            app, chance.randint(2, most), cpu=f"{chance.randrange(200, 3000, 100)}m",
            memory=f"{chance.randrange(256, 6000, 256)}Mi", **rule))
        if port:
            container = deployments[-1]["spec"]["template"]["spec"]["containers"][0]
            container["ports"] = [{"containerPort": port, "hostPort": port}]
    return deployments


class PlansComeTrue(SandboxTest):
    def test_the_scheduler_runs_every_pod_on_the_nodes_of_the_first_plan(self):
        self.start(services=[service for service in SERVICES if service != "solver"])
        self.kube.create(objects.daemon_set("agent"), objects.pool(
            "batch", labels={"team": "batch"}, template={"taints": [DEDICATED]}))
        total = 0
        for seed in map(int, os.environ.get("STOWAGE_TEST_SEEDS", "1").split()):
            print(f"seed {seed}", file=sys.stderr)
            deployments = generate(seed)
            total += sum(each["spec"]["replicas"] for each in deployments)
            self.kube.create(*deployments)
            self.run_one_plan(total)

    def run_one_plan(self, pod_count):
        """The solver is stopped once its plan is admitted, so that it cannot mend anything."""
        def tried(pod):
            return "conditions" in pod["status"]

        self.wait_for(lambda: sum(map(tried, self.kube.pods())) == pod_count, "the scheduler")
        claims = len(self.kube.list("NodeClaim"))
        self.up("solver")
        self.wait_for(lambda: len(self.kube.list("NodeClaim")) > claims, "claims")
        self.stop("solver")
        self.wait_for_pods(pod_count)
