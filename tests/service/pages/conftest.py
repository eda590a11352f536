import numpy as np
import pytest

REGIONS = ["frontal", "insula", "occipital", "temporal"]


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A folder of 16 subjects, with one thing planted for each question to find."""
    folder = tmp_path_factory.mktemp("pages") / "study"
    (folder / "graphs").mkdir(parents=True)
    rng = np.random.default_rng(1)
    names = [f"{side}.{region}" for side in ("lh", "rh") for region in REGIONS]
    block = np.repeat(np.arange(8), 12)
    rows = [f"n{node},{names[place]}\n" for node, place in enumerate(block)]
    (folder / "nodes.csv").write_text("node,name\n" + "".join(rows))
    (folder / "README.md").write_text("No data.")
    subjects = ["participant_id,group,age\n"]
    for number in range(16):
        patient, age = number % 2, 20 + 3 * number
        chance = np.full((8, 8), 0.08) + np.diag([0.4, 0.5, 0.6, 0.7] * 2)
        chance[0, 1] = 0.35  # frontal to insula, on the left only
        chance[[2, 6], [3, 7]] += 0.3 * patient  # occipital to temporal
        chance[[1, 5], [3, 7]] += 0.01 * (age - 20)  # insula to temporal
        edges = np.argwhere(np.triu(rng.random((96, 96)) < chance[np.ix_(block, block)], 1))
        lines = "".join(f"n{source},n{target}\n" for source, target in edges)
        (folder / "graphs" / f"sub-{number:02}.csv").write_text("source,target\n" + lines)
        subjects.append(f"sub-{number:02},{['control', 'patient'][patient]},{age}\n")
    (folder / "participants.csv").write_text("".join(subjects))
    return folder
