"""Prints user data as JSON, as Python's parsers read it: TOML, or MIME and its scripts' words."""

import email
import json
import shlex
import sys
import tomllib


def describe(part):
    body = part.get_payload()
    call = [line for line in body.splitlines() if line.startswith("/etc/eks/bootstrap.sh")]
    return {"type": part.get_content_type(), "body": body, "words": shlex.split("".join(call))}


text = sys.stdin.read()
if text.startswith("MIME-Version"):
    message = email.message_from_string(text)
    assert not message.defects, message.defects
    print(json.dumps([describe(part) for part in message.get_payload()]))
else:
    print(json.dumps(tomllib.loads(text)))
