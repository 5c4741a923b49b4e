"""What an operator watches: metrics, alert rules, the dashboard and `stowage status`."""

import json
import re
import shutil
import subprocess
import tempfile
import unittest

from harness import ROOT, SERVICES, SandboxTest, objects
from harness.client import Client

MONITORING = ROOT / "deploy/monitoring"
METRIC = re.compile(r"\b(?:karpenter|stowage|leader_election|process)_[a-z_]+\b")

# Karpenter's names are kept as they are, although these break Prometheus's conventions.
INHERITED = re.compile(r"karpenter_\w+_(count|total) non-(histogram|counter) ")


def promtool(*arguments, stdin=None):
    if not shutil.which("promtool"):
        raise unittest.SkipTest("promtool is not on PATH")
    return subprocess.run(["promtool", *map(str, arguments)], input=stdin, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def dashboard_queries():
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    return [target["expr"] for panel in panels for target in panel.get("targets", [])]


class Files(unittest.TestCase):
    def test_every_alert_fires_when_it_should_and_is_explained(self):
        alerts = re.findall(r"- alert: (\w+)", (MONITORING / "alerts.yaml").read_text())
        for path in (MONITORING / "alerts_test.yaml", ROOT / "docs/operations.md"):
            self.assertEqual([name for name in alerts if name not in path.read_text()], [], path)
        result = promtool("test", "rules", MONITORING / "alerts_test.yaml")
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_every_query_of_the_dashboard_parses(self):
        rules = [{"record": f"query{i}", "expr": query.replace("$__rate_interval", "5m")}
                 for i, query in enumerate(dashboard_queries())]
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump({"groups": [{"name": "dashboard", "rules": rules}]}, file)
            file.flush()
            result = promtool("check", "rules", file.name)
        self.assertIn(f"SUCCESS: {len(rules)} rules", result.stdout)

    def test_alerts_dashboard_and_manual_name_only_metrics_that_exist(self):
        sources = [path.read_text() for folder in ("common", "services")
                   for path in (ROOT / folder).rglob("*.[ch]")]
        defined = {name for text in sources for name in re.findall(r'"(\w+)"', text)}
        manual = (ROOT / "docs/metrics.md").read_text().split("## Not exported")[0]
        used = METRIC.findall(" ".join([(MONITORING / "alerts.yaml").read_text(), manual,
                                        *dashboard_queries()]))
        self.assertGreater(len(used), 50)
        self.assertEqual({name for name in used if name not in defined
                          and re.sub("_(bucket|count)$", "", name) not in defined}, set())


class Live(SandboxTest):
    def status(self):
        return json.loads(self.stowage("status", "-o", "json").stdout)

    def test_status_and_metrics_describe_a_working_system(self):
        self.start(pool=objects.pool(instance_types=["m5.large", "m5.xlarge"]))
        self.cloud.market(instanceType="m5.large", capacity=0)
        self.kube.create(objects.deployment("web", 1))
        self.wait_for_pods(1)

        report = self.wait_for(lambda: (now := self.status())["ready"] and now["barred"] and now,
                               "every service to be ready, and the bar to show")
        self.assertCountEqual([each["service"] for each in report["processes"]], SERVICES)
        self.assertEqual(report["barred"][0]["covers"]["instanceType"], "m5.large")
        self.wait_for(lambda: re.search(r"cost sandbox +\$0\.19", self.stowage("status").stdout),
                      "the cost of an m5.xlarge")
        self.assertRegex(self.stowage("status").stdout, r"prices +\d+ offerings in us-east-1")

        self.freeze("solver")
        frozen = self.stowage("status", "--interval=500ms")
        self.thaw("solver")
        self.assertEqual(frozen.returncode, 1)
        self.assertRegex(frozen.stdout, r"solver-\w+ .* registered, but not heard")

        for service in SERVICES:
            client = Client(f"http://127.0.0.1:{self.stack.settings[service.upper() + '_PORT']}")
            self.addCleanup(client.close)
            text = client.text("GET", "/metrics")
            self.assertIn(f'component="{service}"', text)
            findings = promtool("check", "metrics", stdin=text).stdout.splitlines()
            self.assertEqual([line for line in findings if not INHERITED.match(line)], [], service)
