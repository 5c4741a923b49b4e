"""Each service is killed in the middle of a scale-up, and restarted alone."""

from harness import SERVICES, SandboxTest, objects

NODES_EACH = 3


class Restarts(SandboxTest):
    def test_no_instance_is_launched_twice_or_leaked_whichever_service_is_killed(self):
        # Each pod fills a node, so any launch beyond one a pod is one too many.
        self.start(pool=objects.pool(instance_types=["m5.large"]))
        self.cloud.configure(bootMs=2000)
        self.kube.create(objects.deployment("web", 0, cpu="1500m"))
        wanted = 0
        for service in SERVICES:
            with self.subTest(service):
                launched = len(self.cloud.all_instances())
                # EC2 acts on the first request, but its reply is still out when the service dies.
                self.cloud.fault("CreateFleet", delayMs=3000, times=1)
                wanted += NODES_EACH
                self.kube.scale("web", wanted - 1)
                self.wait_for(lambda: len(self.cloud.all_instances()) > launched, "a launch")
                self.kill(service)
                self.kube.scale("web", wanted)
                self.up(service)

                self.wait_for_pods(wanted)
                self.wait_until_accounted_for()
                self.assertEqual(len(self.cloud.all_instances()), wanted)
        self.assert_stays(lambda: len(self.cloud.all_instances()), "the number of launches")
