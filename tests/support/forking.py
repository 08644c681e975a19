"""Processes to kill. Each is forked from one that has already imported truecast."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

from helpers import background

PARENT = """
import gc, os, sys, truecast as tc
import truecast.pool.programme

def say(word):
    # In one write: an unbuffered `print` takes two, and a kill between them would join two lines.
    os.write(1, f"{word}\\n".encode())

exec(sys.argv[1])
gc.freeze()  # Or each child would copy the memory that it searched for garbage.
for line in sys.stdin:
    if not (child := os.fork()):
        argument = line.strip()
        say(os.getpid())
        exec(sys.argv[2])
        say("done")
        sys.stdin.readline()
        os._exit(0)
    os.waitpid(child, 0)
    say("ended")
"""


class Child:
    def __init__(self, parent, argument):
        print(argument, file=parent.stdin, flush=True)
        self.pid = int(parent.stdout.readline())
        #: What it says, with "done" if it finishes its work.
        self.said = iter(lambda: parent.stdout.readline().strip() or "ended", "ended")

    def kill(self):
        """Gives what it said that has not been read yet."""
        os.kill(self.pid, signal.SIGKILL)
        return list(self.said)


@contextmanager
def forking(work, setup=""):
    """Yields a function that starts `work`, which is code that may use `argument` and `say`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with background([sys.executable, "-c", PARENT, setup, work], **pipes) as parent:
        yield lambda argument: Child(parent, argument)
