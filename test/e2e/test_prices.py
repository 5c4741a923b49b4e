"""The real bill, from EC2's reservations and a cluster's overlays to the instances launched."""

from harness import SERVICES, SandboxTest, objects


class Prices(SandboxTest):
    def test_a_reservation_is_used_up_and_then_an_overlay_decides(self):
        self.start([], objects.pool(capacity_types=["reserved", "spot", "on-demand"],
                                    instance_types=["c5.large", "m5.large", "r5.large"]))
        self.cloud.post("reservations", instanceType="r5.large", zone="us-east-1b", count=2,
                        tags={"team": "web"})
        self.kube.patch("EC2NodeClass", "default",
                        {"spec": {"capacityReservationSelectorTerms": [{"tags": {"team": "web"}}]}})
        discounted = objects.requirement("node.kubernetes.io/instance-type", "m5.large")
        self.kube.create({"kind": "NodeOverlay", "metadata": {"name": "discount"},
                          "spec": {"requirements": [discounted], "priceAdjustment": "-50%"}})
        self.up(*SERVICES)
        self.kube.create(objects.deployment("web", 3, cpu="1500m"))
        self.wait_for_pods(3)

        labels = [node["metadata"]["labels"] for node in self.kube.list("Node")]
        self.assertEqual(
            sorted((each["node.kubernetes.io/instance-type"], each["karpenter.sh/capacity-type"])
                   for each in labels),
            [("m5.large", "spot"), ("r5.large", "reserved"), ("r5.large", "reserved")])
        instances = self.wait_until_accounted_for()
        self.assertEqual(sum(bool(each.get("reservationId")) for each in instances), 2)
