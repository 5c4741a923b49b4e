"""The watcher against a real API server: pages, restarts, old versions and fail-over."""

import time

from harness import SandboxTest


def namespace(name):
    return {"kind": "Namespace", "metadata": {"name": name}}


class Watcher(SandboxTest):
    def assert_sees_namespaces(self, watcher="watcher"):
        count = len(self.kube.list("Namespace"))
        self.wait_for(lambda: self.metric(watcher, "stowage_view_objects", kind="Namespace")
                      == count and self.metric(watcher, "karpenter_cluster_state_synced"),
                      f"{count} namespaces in the view")

    def test_what_changed_while_it_was_cut_off_is_found_by_listing_again(self):
        self.start(services=[], flags={"watcher": ["--page-size=2"]})
        self.kube.create(*(namespace(f"first-{number}") for number in range(3)))
        self.up("watcher")
        self.assert_sees_namespaces()
        self.kube.create(namespace("watched"))
        self.assert_sees_namespaces()

        # A restarted server has no history, so the watcher's version is too old (410).
        self.freeze("watcher")
        self.stack.stop("kube-apiserver")
        self.stack.up("kube-apiserver")
        self.kube.close()
        self.kube.create(namespace("missed"))
        self.stack.stop("kube-apiserver")
        self.thaw("watcher")
        self.wait_for(lambda: not self.metric("watcher", "karpenter_cluster_state_synced"),
                      "the view to be called stale")
        self.stack.up("kube-apiserver")
        self.kube.close()

        self.assert_sees_namespaces()
        self.assertEqual(
            self.metric("watcher", "stowage_kubernetes_lists_total", resource="namespaces"), 2)

    def test_a_standby_takes_over_at_once_from_one_that_stops_and_later_from_one_that_dies(self):
        def leads(watcher):
            return self.metric(watcher, "leader_election_master_status")

        self.start(services=["watcher"])
        self.wait_for(lambda: leads("watcher"), "a leader")
        self.up("watcher.2")
        self.assert_sees_namespaces("watcher.2")
        self.assertFalse(leads("watcher.2"))

        self.stop("watcher")
        stopped = time.monotonic()
        self.wait_for(lambda: leads("watcher.2"), "the standby to lead")
        self.assertLess(time.monotonic() - stopped, 2)

        self.up("watcher")
        self.kill("watcher.2")
        self.wait_for(lambda: leads("watcher"), "the first to lead again")
