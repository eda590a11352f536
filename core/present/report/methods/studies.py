"""The methods of model selection, simulations and power studies."""

from collections.abc import Iterator

from blockmotif.core.present.figures.material import Material
from blockmotif.core.present.figures.words import counted
from blockmotif.core.present.report.formats import listed, percent
from blockmotif.core.present.report.methods import shared
from blockmotif.schema.simulation import RandomProbabilities


def model_selection(material: Material) -> Iterator[str]:
    result, spec = material.result, material.spec
    how = (
        "fitted to counts summed over graphs"
        if result.rank_by == "pooled"
        else "fitted to each graph and summed"
    )
    yield (
        f"We ranked {counted(len(result.models), 'block model')} of "
        f"{shared.sample(spec['data'], result.data[0])} by the Bayesian information criterion "
        f"(BIC), {how}, with edges taken as independent and the number of node pairs as the "
        "sample size."
    )
    for name, model in spec["models"].items():
        yield (
            f"In “{name}”, blocks are given by {listed(model['levels'])}, and "
            f"{shared.model(model)}."
        )
    yield "The unconstrained stochastic block model and the Erdős-Rényi model were the end points."
    if result.search:
        yield (
            f"A search by BIC for repeated metablocks of {listed(spec['search']['levels'])} tried "
            f"{counted(result.search.models_tried, 'model')}. Since its best model was chosen on "
            "these data, that model's fit is optimistic."
        )
    if result.nested:
        yield "Nested models were compared by the likelihood ratio of counts summed over graphs."


def simulation(material: Material) -> Iterator[str]:
    result, effect = material.result, material.spec["effect"]
    graphs = counted(result.graphs, "directed graph" if result.directed else "undirected graph")
    yield (
        f"We drew {graphs} of {result.nodes:,} nodes in {counted(result.blocks, 'block')}, with "
        "independent edges and no loops."
    )
    yield from _population(material)
    if result.changed:
        how = "drawn anew" if effect is None else f"changed by {percent(effect)}"
        yield f"The probability of {counted(len(result.changed), 'cell')} was then {how}."


def power_study(material: Material) -> Iterator[str]:
    result, spec = material.result, material.spec
    design = "two cohorts, each" if result.design == "two_sample" else "a cohort"
    sizes = listed((f"{size:,}" for size in spec["subjects"]), 12, "or")
    yield (
        f"We estimated power by simulating the block counts of {design} of {sizes} subjects, "
        f"{result.replicates:,} times in each setting, of which one had no change."
    )
    yield from _population(material)
    yield f"Each replicate was analysed by {listed(result.methods)}, as real data would be."
    yield shared.control(spec["correction"], result.alpha, "the local tests of a replicate")
    yield (
        "Power is the share of the true differences that was found. Intervals are 95% Wilson "
        "intervals for the Monte Carlo error."
    )


def _population(material: Material) -> Iterator[str]:
    spec = material.spec
    yield f"The population was a stochastic block model in which {shared.model(spec['model'])}."
    if spec["data"]:
        fitted = shared.sample(spec["data"], material.result.data[0])
        yield f"Block sizes and probabilities were fitted to {fitted}."
    else:
        yield _probabilities(spec["probabilities"])
    if spec["memberships"] == "drawn":
        yield "Each subject's nodes were assigned to blocks at random."
    if variation := spec["variation"]:
        drawn = (
            "drawn once for all subjects"
            if variation["drawn"] == "once"
            else "drawn for each subject"
        )
        yield (
            f"Probabilities had normal deviations of {percent(variation['cell'])} for each cell, "
            f"{drawn}, and of {percent(variation['subject'])} for all the cells of a subject."
        )
    elif spec["data"] and material.result.data[0].subjects > 1:
        yield "Subjects varied by beta distributions whose spread was fitted to the same graphs."
    else:
        yield "Subjects differed only by chance."


def _probabilities(given: float | list[list[float]] | dict[str, list[float]] | None) -> str:
    if isinstance(given, list):
        return "Probabilities were stated for each cell."
    if isinstance(given, int | float):
        return f"Every probability was {given:g}."
    drawn = given or RandomProbabilities().model_dump()
    return (
        "Each group's probability was drawn from a Beta({:g}, {:g}) distribution and clipped to "
        "the range {:g} to {:g}.".format(*drawn["beta"], *drawn["clip"])
    )
