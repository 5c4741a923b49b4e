"""From Pending to Running on new nodes, and back to none."""

import json

from harness import SandboxTest, objects

GPU = "nvidia.com/gpu"
GPU_TAINT = {"key": GPU, "effect": "NoSchedule"}


class Scaling(SandboxTest):
    def planned_cost(self, manifests):
        """What `stowage plan` gives for the same objects."""
        path = self.stack.folder / "input.json"
        path.write_text(json.dumps({"kind": "List", "items": manifests}))
        result = self.stowage("plan", "-f", path, "-o", "json", "--time-limit", "200ms")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)["costPerHour"]

    def scale_up_and_down(self, **options):
        pool = objects.pool(instance_types=["c5.xlarge", "m5.large", "m5.xlarge", "r5.xlarge"],
                            disruption={"consolidateAfter": "0s", "budgets": [{"nodes": "100%"}]})
        self.start(["watcher", "catalog", "launcher", "interruption"], pool, **options)
        workloads = [objects.daemon_set("agent"), objects.deployment("web", 8, cpu="900m"),
                     objects.deployment("cache", 2, cpu="500m", memory="12Gi")]
        self.kube.create(*workloads)
        self.wait_for(lambda: len(self.kube.pods()) == 10, "the pods to be created")
        self.up("solver")

        self.wait_for_pods(10)
        instances = self.wait_until_accounted_for()
        self.wait_for_pods(len(instances), "agent")
        stored = [self.kube.get("NodePool", "default"), *workloads]
        self.assertAlmostEqual(self.cloud.cost_per_hour() / self.planned_cost(stored), 1,
                               delta=0.01)

        self.kube.scale("web", 0)
        self.kube.scale("cache", 0)
        self.wait_for(lambda: not self.cloud.instances(), "every instance to be terminated")
        self.wait_until_accounted_for()
        self.assertEqual(len(self.cloud.all_instances()), len(instances))

    def test_pods_run_at_the_planned_cost_and_nodes_scale_to_zero(self):
        self.scale_up_and_down()

    def test_the_same_holds_under_karpenters_own_crds(self):
        self.scale_up_and_down(karpenter_crds=True)

    def test_gpu_pod_runs_behind_a_device_plugin_that_tolerates_only_its_own_taint(self):
        self.start(pool=objects.pool(template={"taints": [GPU_TAINT]}))
        tolerations = [{"key": GPU, "operator": "Exists", "effect": "NoSchedule"}]
        self.kube.create(
            objects.daemon_set("nvidia-device-plugin", tolerations=tolerations,
                               annotations={"sandbox.stowage.dev/start-after": "2s"}),
            objects.deployment("train", 1, limits={GPU: "1"}, tolerations=tolerations))

        self.wait_for_pods(1, "train")
        self.assertEqual([each["instanceType"] for each in self.cloud.all_instances()],
                         ["g4dn.xlarge"])

    def test_pod_that_fits_nowhere_gets_an_event_and_stops_nothing_else(self):
        self.start()
        self.kube.create(objects.pod("huge", cpu="900"), objects.deployment("web", 2))

        self.wait_for_pods(2, "web")
        self.wait_for(lambda: [event for event in self.kube.events()
                               if event["involvedObject"]["name"] == "huge"
                               and "900" in event["message"]], "an event that names the figure")

    def test_leaked_instance_is_collected_and_another_clusters_is_not(self):
        self.start()

        def launch(cluster):
            tags = {"karpenter.sh/nodepool": "default", "eks:eks-cluster-name": cluster,
                    "karpenter.k8s.aws/ec2nodeclass": "default",
                    f"kubernetes.io/cluster/{cluster}": "owned"}
            return self.cloud.post("instances", instanceType="m5.large", zone="us-east-1a",
                                   tags=tags)["id"]

        foreign = launch("other")
        launch("sandbox")
        self.wait_for(lambda: len(self.cloud.instances()) < 2, "the leak to be collected")
        self.assertEqual([each["id"] for each in self.cloud.instances()], [foreign])

    def test_spot_warning_is_survived(self):
        self.start(pool=objects.pool(capacity_types=["spot"]))
        self.kube.create(objects.deployment("web", 1))
        self.wait_for_pods(1)
        [warned] = self.wait_until_accounted_for()

        self.cloud.event("spot-warning", warned["id"], delayMs=120000)
        self.wait_for(lambda: [pod for pod in self.kube.running_pods()
                               if pod["spec"]["nodeName"] != warned["nodeName"]],
                      "the pod to run elsewhere before the instance is taken")
        self.wait_for(lambda: len(self.cloud.instances()) == 1, "the warned instance to go")
        [successor] = self.wait_until_accounted_for()
        self.assertNotEqual((successor["instanceType"], successor["zone"]),
                            (warned["instanceType"], warned["zone"]))
        self.wait_for(lambda: not self.cloud.queue()["messages"], "the notices to be deleted")
