"""`stowage catalog`, and the catalog's way from AWS to a folder."""

import json
import tempfile
import unittest

from harness import Stack, stowage


def listed(*flags):
    return json.loads(stowage("catalog", "list", "-o", "json", *flags).stdout)["instanceTypes"]


def names(*flags):
    return [entry["name"] for entry in listed(*flags)]


class List(unittest.TestCase):
    def test_filters_by_any_label_and_sorts_numbers_as_numbers(self):
        self.assertEqual(
            names("-l", "karpenter.k8s.aws/instance-family in (m5, r5),cpu>=8", "-l", "cpu<17",
                  "--sort", "-cpu,price"),
            ["m5.4xlarge", "r5.4xlarge", "m5.2xlarge", "r5.2xlarge"])

    def test_labels_say_what_people_mean(self):
        def families(selector):
            return [n.split(".")[0] for n in names("-l", f"size=large,{selector}")]

        self.assertEqual(families("performance-mode=flex"), ["c7i-flex", "m7i-flex"])
        self.assertEqual(families("block-storage-optimized=true"), ["r5b"])
        self.assertEqual(families("family=c6*,network-optimized=true,!local-nvme"),
                         ["c6gn", "c6in"])

    def test_only_matching_offerings_are_shown_and_modelled_prices_are_marked(self):
        selector = "type=m5.large,zone=us-east-1a,capacity-type!=on-demand"
        self.assertEqual(listed("-l", selector)[0]["offerings"], [
            {"zone": "us-east-1a", "capacityType": "spot", "pricePerHour": 0.0384,
             "modelled": True}])
        self.assertRegex(stowage("catalog", "list", "-l", selector, "-L", "generation").stdout,
                         r"m5.large +2 +8 +- +~\$0.0384 .* 5\n")

    def test_a_bad_selector_is_named(self):
        for selector, cause in (("cpus=4", '"cpus"'), ("cpu>many", "not a selector")):
            done = stowage("catalog", "list", "-l", selector)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


class Export(unittest.TestCase):
    def test_an_exported_folder_has_the_accounts_types_and_prices(self):
        stack = Stack()
        self.addCleanup(stack.close)
        stack.up("sandbox", flags=["--instance-types=m5.*", "--instance-types=g4dn.*"])
        account = {"AWS_ENDPOINT_URL": stack.settings["SANDBOX_URL"], "AWS_REGION": "us-east-1",
                   "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
                   "AWS_EC2_METADATA_DISABLED": "true"}
        with tempfile.TemporaryDirectory() as folder:
            done = stowage("catalog", "export", folder, env=account)
            self.assertEqual(done.returncode, 0, done.stderr)
            exported, = listed("--catalog", folder, "-l", "type=g4dn.xlarge")
        sold, = listed("-l", "type=g4dn.xlarge")
        self.assertEqual(exported["labels"], sold["labels"])
        self.assertEqual([o["pricePerHour"] for o in exported["offerings"]],
                         [o["pricePerHour"] for o in sold["offerings"]])
