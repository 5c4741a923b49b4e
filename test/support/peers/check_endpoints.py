"""Prints botocore's address and signing region for each line of "service region". Sends nothing."""

import sys

import botocore.session

resolver = botocore.session.get_session()._get_internal_component("endpoint_resolver")
for line in sys.stdin:
    service, region = line.split()
    found = resolver.construct_endpoint(service, region)
    print(f"https://{found['hostname']}/",
          found.get("credentialScope", {}).get("region", region))
