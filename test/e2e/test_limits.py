"""The limits that docs/security.md states: each is refused at once, and by name."""

import json
import resource
import unittest

from harness import objects, stowage


def cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Limits(unittest.TestCase):
    def assert_refused(self, text, reason):
        before = cpu_seconds_of_children()
        result = stowage("plan", "-f", "-", stdin=text)
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertRegex(result.stderr, reason)
        self.assertLess(cpu_seconds_of_children() - before, 5)

    def test_deep_nesting(self):
        self.assert_refused('{"a":' * 100000, "128")
        self.assert_refused("a: " + "[" * 100000, "128")

    def test_yaml_aliases_that_multiply(self):
        lines = [f"k{i}: &a{i} [{', '.join([f'*a{i - 1}' if i else 'x'] * 10)}]" for i in range(12)]
        self.assert_refused("\n".join(lines), "aliases expand")

    def test_absurd_replica_counts(self):
        deployment = {"apiVersion": "apps/v1", **objects.deployment("web", 2**31 - 1)}
        self.assert_refused(json.dumps(deployment), "replicas.*2,?000,?000")
