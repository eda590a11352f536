"""Jobs that wait, hog or crash on cue, for real workers to run. This is their job program."""

import ctypes
import json
import os
import signal
import time
from pathlib import Path

from blockmotif.schema.errors import InputError
from blockmotif.worker.job_loop import serve
from blockmotif.worker.messages import Succeeded


def perform(assignment, context):
    script = json.loads(assignment.request)
    if assignment.reads_upload:
        script = json.loads(context.output_files.path(script["graphs"][0]["key"]).read_text())
    outputs = []
    for stage in script.get("stages", []):

        def work(part, stage=stage):
            return act(script, f"{stage}-{part}", context).encode()

        outputs += context.run_parts(stage, work, script["parts"])
    act(script, "main", context)
    result = {"outputs": [output.decode() for output in outputs], "pid": os.getpid()}
    return Succeeded(json.dumps(result).encode())


def act(script, step, context):
    """Note that the step began, and do what the script says."""
    folder = Path(script["folder"])
    context.progress(f"at {step}", 0.25)
    with (folder / "starts").open("a") as starts:
        print(step, os.getpid(), file=starts)
    action = script.get("actions", {}).get(step)
    if action == "wait":
        while not (folder / "go").exists():
            time.sleep(0.01)
    elif action and action.startswith("child "):
        if not os.fork():
            act({"folder": folder, "actions": {"child": action[6:]}}, "child", context)
            os._exit(0)
        os.wait()
    elif action:
        ACTIONS[action](context)
    return step


def hog(context):
    held = b"x" * (context.memory_bytes + 2**20)
    time.sleep(len(held))


def lose_a_file(context):
    context.output_files.put("present", b"")
    context.output_files.path("absent")


def misread_an_outage(context):
    try:
        ACTIONS["store"](context)
    except OSError:
        raise InputError("The archive is damaged.") from None


def refuse(context):
    raise InputError("Line 3 has no target.")


ACTIONS = {
    "native": lambda context: ctypes.PyDLL(None).sleep(120),  # which keeps the interpreter's lock
    "hog": hog,
    "allocate": lambda context: bytearray(2**60),
    "die": lambda context: os.kill(os.getpid(), signal.SIGKILL),
    "refuse": refuse,
    "bug": lambda context: {}["a private detail"],
    "lose a file": lose_a_file,
    "store": lambda context: context.output_files.put("stored", bytes(2**21)),
    "misread an outage": misread_an_outage,
    "nap": lambda context: time.sleep(0.1),
}

if __name__ == "__main__":
    serve(perform)
