import argparse
import json
import os
import random
import secrets
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from statistics import mean, median

from benchmarks.soak.caller import Caller
from benchmarks.soak.faults import WORKERS, Deployment
from blockmotif.store.keys import create_key
from support.cluster import Cluster
from support.namespaces import RemotePostgres, SmallDisk
from support.servers import Redis
from support.specs import small_specs

OWNERS, CALLERS, SEEDS, RESUME_SECONDS = ("first", "second", "third"), 12, 4, 30
RARE = {"power_study": 0.1, "discovery": 0.1}  # each costs as much as many of the others

# The database itself notes every outcome that is written, so a second one cannot hide the first.
AUDIT = """
CREATE TABLE outcomes (id text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO outcomes VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER noted AFTER UPDATE OF status ON jobs FOR EACH ROW
    WHEN (NEW.finished_at IS NOT NULL) EXECUTE FUNCTION note();
"""
WRONG_TOTALS = """
SELECT count(*) FROM owners WHERE (unfinished, stored_bytes) <> (
    SELECT count(*) - count(finished_at), sum(stored_bytes) FROM jobs WHERE owner = owners.name)
"""
FAILURES = ["lost", "failed", "made twice", "with two outcomes", "results that differ"]
FAILURES += ["owners with wrong totals", "slow recoveries"]


def requests_of(caller):
    dataset = caller.wait(caller.submit({"kind": "upload", "seed": 0}))["id"]
    return [
        (caller, spec)
        for seed in range(SEEDS)
        for spec in [*small_specs(dataset, seed).values(), {"kind": "upload", "seed": seed}]
    ]


def run(request):
    caller, spec = request
    path = caller.submit(spec)
    return path, caller.result(path)


def soak(deployment, options, rng):
    database = deployment.cluster.store.database
    owners = [Caller(deployment.apis, create_key(database, owner)) for owner in OWNERS]
    requests = [request for caller in owners for request in requests_of(caller)]
    weights = [RARE.get(spec["kind"], 1) for _, spec in requests]
    order = rng.choices(range(len(requests)), weights, k=options.jobs)

    def number(query):
        with database.read() as connection:
            return connection.exec_driver_sql(query).scalar_one()

    def look_again(index, path):
        caller = requests[index][0]
        return caller.wait(path), caller.result(path)

    with ThreadPoolExecutor(CALLERS) as callers:
        undisturbed = [result for _, result in callers.map(run, requests)]
        assert all(undisturbed)
        with database.write() as connection:
            connection.exec_driver_sql(AUDIT)
        submitted = "SELECT count(*) FROM jobs WHERE idempotency_key IS NOT NULL"
        before, began = number(submitted), time.monotonic()
        runs = [callers.submit(run, requests[index]) for index in order]
        faults, recoveries, loads = disturb(deployment, runs, options, rng)
        paths, results = zip(*(each.result() for each in runs if not each.cancelled()), strict=True)
        order = [index for index, each in zip(order, runs, strict=True) if not each.cancelled()]
        seconds = time.monotonic() - began
        ended, again = zip(*callers.map(look_again, order, paths), strict=True)
    return {
        "jobs": len(paths),
        "kinds": Counter(requests[index][1]["kind"] for index in order),
        "seconds": round(seconds),
        "load": {"cores": os.cpu_count(), "mean": round(mean(loads), 1), "most": round(max(loads))},
        "faults": faults,
        "seconds to recover": {"median": median(recoveries), "longest": max(recoveries)},
        "slow recoveries": sum(seconds > RESUME_SECONDS for seconds in recoveries),
        "jobs that were retried": sum(work.get("attempts", 1) > 1 for work in ended),
        "lost": sum(not work["finished_at"] for work in ended),
        "failed": sum(work["status"] == "failed" for work in ended),
        "made twice": number(submitted) - before - len(paths),
        "outcomes written": number("SELECT count(*) FROM outcomes"),
        "with two outcomes": number("SELECT count(*) - count(DISTINCT id) FROM outcomes"),
        "owners with wrong totals": number(WRONG_TOTALS),
        "results that differ": sum(
            not first == last == undisturbed[index]
            for index, first, last in zip(order, results, again, strict=True)
        ),
    }


def disturb(deployment, runs, options, rng):
    """Bring on one to three faults at once, spaced by jobs so that a slow machine meets as many.

    A recovery lasts from their end until every request that was then under way has its result.
    """
    faults, recoveries, loads, deck = Counter(), [], [], []
    deadline = time.monotonic() + 60 * options.minutes
    for due in range(0, len(runs), max(1, len(runs) // options.rounds)):
        wait([runs[due]], max(0, deadline - time.monotonic()))
        if runs[-1].done() or time.monotonic() > deadline:
            break
        deck = deck or rng.sample(deployment.faults, len(deployment.faults))
        drawn = [deck.pop() for _ in range(min(rng.randint(1, 3), len(deck)))]
        with ThreadPoolExecutor(len(drawn)) as threads:
            list(threads.map(lambda fault: fault(), drawn))
        over = time.monotonic()
        wait([each for each in runs if each.running()])
        recoveries.append(round(time.monotonic() - over, 1))
        loads.append(os.getloadavg()[0])
        faults.update(names := [fault.__name__ for fault in drawn])
        done = sum(each.done() for each in runs)
        print(f"{done} jobs: {names}, {recoveries[-1]} s, load {loads[-1]:.1f}", file=sys.stderr)
    wait(runs, max(0, deadline - time.monotonic()))
    for each in reversed(runs):
        each.cancel()
    return faults, recoveries, loads


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak")
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=60, help="of faults")
    parser.add_argument("--minutes", type=float, default=120, help="after which no job is sent")
    parser.add_argument("--seed", type=int, default=secrets.randbits(32))
    options = parser.parse_args()
    rng, folder = random.Random(options.seed), Path(tempfile.mkdtemp(prefix="blockmotif-soak-"))
    print(f"The logs are in {folder}", file=sys.stderr)
    with (
        RemotePostgres(WORKERS) as postgres,
        Redis() as redis,
        SmallDisk(folder / "data", 256) as disk,
        Cluster(folder, postgres.env | redis.env) as cluster,
    ):
        figures = soak(Deployment(cluster, disk, postgres, redis, rng), options, rng)
    print(json.dumps({"seed": options.seed, **figures}, indent=2))
    sys.exit(figures["jobs"] < options.jobs or any(figures[name] for name in FAILURES))


main()
