"""The methods of an association."""

from collections.abc import Iterator

from blockmotif.core.present import methods, procedures
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import counted, listed
from blockmotif.schema.association import AssociationResult, PredictorRead


def sentences(view: LocalTestsView) -> Iterator[str]:
    result: AssociationResult = view.result
    spec, (used,) = view.spec, result.data
    yield f"We analysed {methods.sample(spec['data'], used)}."
    yield methods.blocks(used.blocks, view.levels)
    if spec["model"]:
        yield f"Connections were tied by a model in which {methods.model(spec['model'])}."
    yield from procedures.measure(view)
    named = listed(map(_described, result.predictors))
    tested = (
        named
        if len(result.predictors) == 1
        else f"the interaction of {named}, with both main effects in the model"
    )
    test = "a t-test" if len(result.terms) == 1 else "an F-test"
    errors = (
        "equal variances"
        if spec["variances"] == "equal"
        else "robust (CR2) errors and Satterthwaite's degrees of freedom"
    )
    yield f"In a linear model of each connection we tested {tested}, by {test} with {errors}."
    if result.within_subjects:
        yield "The predictor varied within subjects, and every subject with data was used."
    elif used.subjects < used.graphs:
        yield "The scans of one subject were not taken to be independent."
    yield from procedures.linear_model(view, within=result.within_subjects)
    if len(result.terms) > 1:
        yield (
            f"We then tested {counted(len(result.terms), 'contrast')} in each connection, "
            "corrected over all contrasts and connections."
        )
    yield from procedures.closing(view)


def _described(predictor: PredictorRead) -> str:
    return f"{predictor.name} ({listed(predictor.levels) if predictor.levels else 'as a number'})"
