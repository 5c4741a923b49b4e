"""Nodes that the cloud takes away."""

from harness import SandboxTest, objects
from harness.iam import calls_not_allowed


class Interruptions(SandboxTest):
    def start_on_spot(self, nodes, annotations=None, **options):
        """One pod on each node. Returns the instances."""
        self.start(pool=objects.pool(capacity_types=["spot"], annotations=annotations,
                                     disruption={"consolidateAfter": "Never"}), **options)
        self.kube.create(objects.deployment("web", nodes, affinity=objects.one_per_node("web")))
        self.wait_for_pods(nodes)
        return self.wait_until_accounted_for()

    def wait_until_replaced(self, gone, pods):
        ids = {each["id"] for each in gone}
        self.wait_for(lambda: not ids & {each["id"] for each in self.cloud.instances()},
                      "the instances to go")
        self.wait_for_pods(pods)

    def test_when_30_percent_are_warned_every_replacement_is_requested_before_any_has_gone(self):
        instances = self.start_on_spot(10, flags={"launcher": ["--min-drain=5s"]})
        before = len(self.cloud.calls())

        for each in instances[:3]:
            self.cloud.event("spot-warning", each["id"], delayMs=120000)
        self.wait_until_replaced(instances[:3], 10)

        actions = [call["action"] for call in self.cloud.calls()[before:]]
        self.assertNotIn("CreateFleet", actions[actions.index("TerminateInstances"):])
        self.assertEqual(len(self.cloud.all_instances()), 13)
        self.assertEqual(calls_not_allowed(self.cloud), [])

    def test_no_notice_is_lost_when_the_handler_dies_between_receiving_and_deleting(self):
        flags = {"interruption": ["--visibility-timeout=2s"]}
        first, second = self.start_on_spot(2, flags=flags)

        def warn_and_kill(instance, received, what):
            self.cloud.event("spot-warning", instance["id"], delayMs=120000)
            self.wait_for(received, what)
            self.kill("interruption")

        # Before the mark is stored: with the API server frozen, it cannot be.
        self.freeze("kube-apiserver")
        try:
            warn_and_kill(first, lambda: self.metric(
                "interruption", "karpenter_interruption_received_messages_total",
                message_type="spot_interrupted"), "the warning to be received")
            self.assertTrue(self.cloud.queue()["messages"])
        finally:
            self.thaw("kube-apiserver")
        self.up("interruption")
        self.wait_until_replaced([first], 2)
        self.wait_for(lambda: not self.cloud.queue()["messages"], "the queue to be emptied")

        # After it is stored: the message comes again, and buys nothing more.
        self.cloud.fault("DeleteMessage", error="InternalError")
        warn_and_kill(second, lambda: any(call.get("error") for call in self.cloud.calls(
            "DeleteMessage")), "a deletion to be tried")
        self.cloud.clear_faults()
        self.up("interruption")
        self.wait_until_replaced([second], 2)
        self.wait_for(lambda: not self.cloud.queue()["messages"], "the queue to be emptied")
        self.assertEqual(len(self.cloud.all_instances()), 4)

    def test_maintenance_and_a_rebalance_recommendation_that_the_pool_heeds_replace_nodes(self):
        first, second = self.start_on_spot(2, annotations={"stowage.dev/on-rebalance": "replace"})

        self.cloud.event("rebalance", first["id"])
        self.wait_until_replaced([first], 2)
        self.cloud.event("scheduled-change", second["id"])
        self.wait_until_replaced([second], 2)
        self.assertTrue(self.kube.events("RebalanceRecommended"))
        self.assertTrue(self.kube.events("ScheduledChange"))
