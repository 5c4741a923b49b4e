"""Runs under the Python that has botocore: each line in is a call, each line out its answer."""

import functools
import json
import sys

import botocore.config
import botocore.exceptions
import botocore.session


@functools.cache
def client(service):
    return botocore.session.get_session().create_client(
        service, "us-east-1", endpoint_url=sys.argv[1], aws_access_key_id="botocore",
        aws_secret_access_key="test",
        config=botocore.config.Config(retries={"total_max_attempts": 1}, proxies={}))


for line in sys.stdin:
    service, operation, parameters = json.loads(line)
    try:
        answer = getattr(client(service), operation)(**parameters)
    except botocore.exceptions.ClientError as error:
        answer = error.response
    except botocore.exceptions.ConnectionClosedError:
        answer = {"Error": {"Code": "ConnectionClosed"}}
    print(json.dumps(answer, default=str), flush=True)
