"""Plans for real workloads pass an outside checker, and cost less than Karpenter's."""

import csv
import json
import subprocess
import tempfile
import unittest

from harness import outside_path, stowage


class Scenarios(unittest.TestCase):
    def cost_of(self, name, *flags):
        catalog = outside_path("data/catalog/us-east-1")
        scenario = next(outside_path("scenarios").glob(f"{name}.json*"))
        done = stowage("plan", "-f", scenario, "--catalog", catalog, "--policy", "cheapest",
                       "-o", "json", *flags)
        with tempfile.NamedTemporaryFile("w") as plan:
            plan.write(done.stdout)
            plan.flush()
            command = [outside_path("tools/check-plan"), catalog, scenario, plan.name]
            verdict = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(verdict.returncode, 0, verdict.stderr)
        return json.loads(done.stdout)["costPerHour"]

    def target(self, name, column):
        with open(outside_path("data/targets.csv"), newline="") as file:
            rows = {row["scenario"]: row for row in csv.DictReader(file)}
        return float(rows[name][column])

    def test_the_first_plan_costs_less_than_karpenters(self):
        for name in ("microservices", "govuk", "openb-cpu", "openb-gpu", "spot-ci", "ha-2k",
                     "multi-pool-1500", "karpenter-mix-5k"):
            with self.subTest(name):
                self.assertLess(self.cost_of(name, "--time-limit", "0"),
                                self.target(name, "karpenter_provision_cost"))

    def test_a_short_search_comes_near_the_best_known_plan(self):
        for name in ("openb-cpu", "case-spot-oversized", "settled-multi-pool-1500"):
            with self.subTest(name):
                self.assertLess(self.cost_of(name, "--work-limit", "400000", "--threads", "1"),
                                self.target(name, "best_known_cost") * 1.02)
