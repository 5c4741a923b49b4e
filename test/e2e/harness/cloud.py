"""The sandbox's control API. Keywords are the JSON fields that docs/sandbox.md lists."""

from urllib.parse import urlencode

from .client import Client


class Cloud(Client):
    def post(self, route, **fields):
        return self.call("POST", f"/sandbox/{route}", fields)

    def all_instances(self):
        """The terminated ones too."""
        return self.call("GET", "/sandbox/instances")["instances"]

    def instances(self):
        return [each for each in self.all_instances() if each["state"] in ("pending", "running")]

    def cost_per_hour(self):
        return self.call("GET", "/sandbox/account")["costPerHour"]

    def calls(self, action="*"):
        """AWS calls so far, with action, caller, unixMs, error and parameters."""
        return self.call("GET", "/sandbox/calls?" + urlencode({"action": action}))["calls"]

    def queue(self):
        return self.call("GET", "/sandbox/queue")

    def configure(self, **settings):
        self.post("settings", **settings)

    def market(self, **fields):
        """For example: instanceType="m5.*", capacityType="spot", capacity=0."""
        self.post("market", **fields)

    def fault(self, action, **fields):
        """For example: error="RequestLimitExceeded", loseReply=True or delayMs=60000; times=1."""
        self.post("faults", action=action, **fields)

    def clear_faults(self):
        self.call("DELETE", "/sandbox/faults")

    def event(self, kind, instance_id, **fields):
        """For example "spot-warning", with delayMs until the instance is taken."""
        self.post("events", kind=kind, instanceId=instance_id, **fields)

    def add_group(self, name, instance_types, tags=None, **fields):
        """A group with Cluster Autoscaler's discovery tags, by default in one zone."""
        discovery = {f"k8s.io/cluster-autoscaler/{key}": "true" for key in ("enabled", "sandbox")}
        self.post("groups", name=name, instanceTypes=instance_types,
                  tags={**discovery, **(tags or {})}, **{"zones": ["us-east-1a"], **fields})

    def desired_capacities(self):
        """By group."""
        return self.call("GET", "/sandbox/groups")
