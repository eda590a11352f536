"""The `association` job."""

import numpy as np

from blockmotif.core.analyses import columns
from blockmotif.core.analyses.association.effects import effects_of
from blockmotif.core.analyses.checks import check_data
from blockmotif.core.analyses.cohorts.cells import Cells, assess_cells, tying_model
from blockmotif.core.analyses.cohorts.family import Options, component_rows
from blockmotif.core.analyses.cohorts.study import Study, require_estimable, study_of
from blockmotif.core.analyses.values import values_table
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.measures import default_measure
from blockmotif.core.graphs.selection import select
from blockmotif.core.stats import decide
from blockmotif.schema.association import Association, AssociationResult, PredictorRead
from blockmotif.schema.errors import quote_some

_BYTES_A_CELL, _BYTES_AN_EFFECT = 600, 300


def run(spec: Association, context: Context) -> Outcome[AssociationResult]:
    selected = select(context.dataset(spec.data.dataset), spec.data, spec.levels, context.limits)
    measure = spec.measure or default_measure([selected])
    counts = count(selected, context, weights=measure != "density", sliced=True)
    study = study_of(spec, [counts], spec.predictor)
    require_estimable(study, f"the predictor {quote_some(spec.predictor)}")
    bytes_a_cell = _BYTES_A_CELL + _BYTES_AN_EFFECT * study.design.tested.shape[1] ** 2
    require_memory(context, bytes_a_cell * counts.blocks.cell_count, "Use fewer blocks or levels.")
    model = tying_model(spec.model, counts.blocks, lambda: counts.pairs.sum(axis=0) > 0)
    cells, options = Cells(study, measure, model), Options.of(spec, spec.correction, context)

    found = assess_cells(cells, options)
    family = found.family
    decision = decide(
        family.tests, alpha=spec.alpha, correction=spec.correction, resampled=family.resampled
    )
    terms, effects = effects_of(cells, found, decision, options)
    values, notes = values_table(
        study.sides, cells.values, decision.tests.log_p, per_row=_predictor_values(study)
    )
    (edges,), (pairs,) = cells.totals
    rows = columns.frame(
        **columns.cell_ends(counts.blocks),
        edges=edges,
        pairs=pairs,
        mean=found.means[0],
        status=columns.first_reason(found.untestable),
        **columns.decided(decision),
        effects=effects,
        **columns.places(group=model.group if model else None, component=family.component),
    )
    result = AssociationResult.model_validate(
        {
            "notes": [*study.notes, *family.notes, *notes],
            "data": [data_used(selected, counts)],
            "predictors": _predictors(study),
            "terms": terms,
            "within_subjects": study.design.within,
            "correction": spec.correction,
            "overall": columns.overall(decision, spec.correction, "subject"),
            "cells": rows,
            "components": component_rows(family.component, decision, counts.blocks),
            "checks": check_data([(selected, counts)], "subject", model),
        }
    )
    return Outcome(result, {"values": values}, defaults={"measure": measure, **options.defaults})


def _predictors(study: Study) -> list[PredictorRead]:
    return [
        PredictorRead(
            name=each.name,
            levels={
                level: len(set(study.subjects[each.values == place]))
                for place, level in enumerate(each.levels or [])
            }
            or None,
        )
        for each in study.predictors
    ]


def _predictor_values(study: Study) -> dict[str, np.ndarray | list[str]]:
    return {
        name: [each.levels[place] for place in each.values] if each.levels else each.values
        for name, each in zip(("predictor", "predictor_2"), study.predictors, strict=False)
    }
