"""From a question in plain words to a job's spec. What it leaves unsaid, the service decides."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

from blockmotif.schema.datasets import AttributeValues
from blockmotif.schema.errors import InputError
from blockmotif.service.pages import labels
from blockmotif.service.pages.form import as_written
from blockmotif.service.pages.study import Json, Study

_ACROSS = {"mirror": "Test them as mirror images too", "free": "Leave them untested"}
_MOST_SUBJECTS = as_written(["80", "320", "1280"])
_UNITS = {"%": "Percent", "SD": "Standard deviations between subjects"}


@dataclass(frozen=True)
class Question:
    title: str
    hint: str
    ask: Callable[[Study], Json]


def symmetry(study: Study) -> Json:
    model, measure = _mirror_model(study), study.measure()
    study.form.fold()
    model["between"] = study.form.menu("across", "Connections across the sides", _ACROSS)
    hint = "Finding no difference does not show that there is none. This tests for that."
    percent = study.form.number("within", "Count as alike within, in % of their mean", hint=hint)
    study.narrow(model["levels"])
    return {
        "kind": "motif_test",
        "data": study.selection,
        "model": model,
        "tolerance": percent and percent / 100,
        "measure": measure,
        "name": "{} by {}".format(*model["levels"]),
    }


def _mirror_model(study: Study) -> Json:
    study.split_names(need_sides=True)
    offered = {
        name: label
        for name, label in study.node_labels.items()
        if labels.is_whole(label) and label.distinct <= 20
    }
    if not offered or len(study.node_labels) < 2:
        raise InputError(
            "This question needs two labels for each node: its side and its region. Upload the "
            "files again with a table of node labels, or ask “Find the structure”."
        )
    options, default = labels.described(offered), labels.side_label(offered)
    side = study.form.menu("side", "The side is given by", options, default, resets=True)
    label = offered[side]
    sides = label.values if label.distinct == 2 else _two_values(study, label, "Side")
    study.keep("nodes", side, list(sides))
    levels = [side, study.regions("Pair the sides up by", [side])]
    return {"levels": levels, "repeat": [side], "between": "mirror"}


def _two_values(study: Study, label: AttributeValues, noun: str) -> tuple[str, str]:
    first, second = labels.sides_in(label) or label.values[:2]
    a = study.form.menu("a", noun, as_written(label.values), first)
    rest = as_written(value for value in label.values if value != a)
    return a, study.form.menu("b", "against", rest, second)


def comparison(study: Study) -> Json:
    study.split_names()
    ways = _ways_to_divide(study)
    what, _, name = study.form.menu("by", "Compare by", ways, resets=True).partition(":")
    if what == "dataset":
        a, b = study.name, study.others[name]
    else:
        offered = study.node_labels if what == "nodes" else study.graph_labels
        a, b = _two_values(study, offered.get(name) or study.graph_names, "Group")
        study.keep(what, name, [a, b])
    blocks = study.blocks([name] if what == "nodes" else [])
    spec: Json = {"kind": "two_sample", "blocks": blocks, "measure": study.measure()}
    if what == "graphs":
        spec["covariates"] = study.covariates([name])
    study.form.fold()
    if what == "graphs" and study.traits:
        spec |= {"cluster": study.cluster(), "correction": study.correction()}
    if study.form.ticks("scale", "Overall density", {"fit": "Allow for a difference in it"}):
        spec["scale"] = "fit"
    study.narrow(blocks)
    first, second = deepcopy(study.selection), deepcopy(study.selection)
    if what == "dataset":
        second["dataset"] = name
        second.pop("graphs", None)
    else:
        first[what][name], second[what][name] = [a], [b]
    return spec | {"a": first, "b": second, "name": f"{a} against {b}"}


def _ways_to_divide(study: Study) -> dict[str, str]:
    def few(offered: labels.Labels) -> dict[str, str]:
        return labels.described({name: v for name, v in offered.items() if v.distinct <= 20})

    ways = {f"graphs:{name}": words for name, words in few(study.traits).items()}
    if len(study.description.graphs) > 1:
        ways["graphs:name"] = "One network against another"
    ways |= {f"dataset:{key}": f"The dataset {name}" for key, name in study.others.items()}
    ways |= {
        f"nodes:{name}": f"Nodes, by {words}" for name, words in few(study.node_labels).items()
    }
    if not ways:
        raise InputError("There is nothing to compare this network with. Upload another one.")
    return ways


def _predictor(study: Study) -> str:
    if not (traits := study.traits):
        raise InputError(
            "This question needs something known of each subject, such as age. Upload the files "
            "again with a table of subjects."
        )
    number = next((name for name, label in traits.items() if labels.is_number(label)), None)
    return study.form.menu("with", "The trait", labels.described(traits), number)


def association(study: Study) -> Json:
    predictor = _predictor(study)
    study.split_names()
    blocks, measure, covariates = study.blocks(), study.measure(), study.covariates([predictor])
    study.form.fold()
    cluster, correction = study.cluster(), study.correction()
    study.narrow(blocks)
    return {
        "kind": "association",
        "data": study.selection,
        "blocks": blocks,
        "predictor": [predictor],
        "covariates": covariates,
        "measure": measure,
        "cluster": cluster,
        "correction": correction,
        "name": f"{predictor} in {study.name}",
    }


def discovery(study: Study) -> Json:
    study.split_names()
    few = {name: label for name, label in study.node_labels.items() if label.distinct <= 20}
    options = {"": "Nothing: use the connections alone"} | labels.described(few)
    hint = "The blocks that are found will keep to a label that you already trust."
    known = study.form.menu("within", "Start from", options, hint=hint)
    within = [known] if known else []
    study.form.fold()
    study.narrow(within)
    return {
        "kind": "discovery",
        "data": study.selection,
        "within": within,
        "name": f"structure of {study.name}",
    }


def sample_size(study: Study) -> Json:
    designs = {"two_sample": "Two groups differ", "motif_test": "The sides differ"}
    if study.traits:
        designs["association"] = "A trait goes with a change"
    design = study.form.menu("design", "The study should show that", designs, resets=True)
    spec: Json = {"kind": "power_study", "design": design}
    if design == "association":
        spec["predictor"] = [_predictor(study)]
    if design == "motif_test":
        spec["model"] = _mirror_model(study)
    else:
        study.split_names()
        spec["model"] = {"levels": study.blocks()}
    # A percentage of a signed weight near 0 is no change at all.
    usual = "SD" if len(study.description.graphs) > 1 else "%"
    unit = study.form.menu("unit", "Give the change in", _UNITS, usual, resets=True)
    hint = "The smallest change in one connection that you would not want to miss."
    size = study.form.number(
        "effect", "Size of the change", "10" if unit == "%" else "1", hint=hint
    )
    if not size:
        raise InputError("Give a size of the change other than 0.")
    most = int(study.form.menu("most", "Try as many subjects as", _MOST_SUBJECTS, "80"))
    spec["subjects"] = [most // share for share in (16, 8, 4, 2, 1)]
    spec["measure"] = study.measure()
    study.form.fold()
    study.narrow(spec["model"]["levels"])
    return spec | {
        "data": study.selection,
        "effects": [size / 100 if unit == "%" else size],
        "standardised": unit == "SD",
        "name": f"subjects for a change of {size:g} {unit}",
    }


QUESTIONS = {
    "sides": Question("Are the sides alike?", "Left against right, region by region", symmetry),
    "groups": Question("Do these groups differ?", "Two cohorts, or two networks", comparison),
    "trait": Question("What changes with age?", "Or with any score or trait", association),
    "structure": Question("Find the structure", "Blocks and repeats, without labels", discovery),
    "subjects": Question("How many subjects?", "With these data as the pilot", sample_size),
}
TITLES = {
    "motif_test": QUESTIONS["sides"].title,
    "two_sample": QUESTIONS["groups"].title,
    "association": "What changes with a trait?",
    "discovery": QUESTIONS["structure"].title,
    "power_study": QUESTIONS["subjects"].title,
    "model_selection": "Which model fits best?",
    "simulation": "Simulate networks",
}
"""By the kind of job."""
