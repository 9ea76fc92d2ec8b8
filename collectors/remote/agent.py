"""What runs on the far host: tell the time when asked, then record to standard output."""

from __future__ import annotations

import json
import sys
import time

# Login scripts may print anything first, so the conversation starts at this line.
GREETING = b"narrows-agent-ready"
TIME_QUESTION = b"time\n"


def serve() -> int:
    from narrows.collectors.command import main

    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    answers.write(b"\n" + GREETING + b"\n")
    answers.flush()
    while (request := requests.readline()) == TIME_QUESTION:
        answers.write(b"%.6f\n" % time.time())
        answers.flush()
    return main(json.loads(request)) if request else 0
