"""Notes from tests of several subjects."""

from collections.abc import Callable

from blockmotif.schema.errors import quote_some


def _covariates(categories: dict[str, int | None]) -> str:
    readings = (
        f"{name} (as {f'{count} categories' if count else 'a number'})"
        for name, count in categories.items()
    )
    return f"It adjusts for {', '.join(readings)}."


SENTENCES: dict[str, Callable[..., str]] = {
    "covariates": _covariates,
    "clusters": lambda clusters, subjects: (
        f"The {subjects:,} subjects count as {clusters:,} independent clusters."
    ),
    "permutations": lambda draws, complete: (
        f"It used {'all ' * complete}{draws:,} {'' if complete else 'random '}rearrangements of "
        "the subjects."
    ),
    "lone_subject": lambda subjects: (
        f"A subject like the others is the most extreme of them 1 time in {subjects:,}, so no "
        "smaller p-value is guaranteed. Such values assume that it is no noisier than the "
        "cohort's members, and a poor scan can give them too."
    ),
    "names_not_paired": lambda names: (
        f"Like-named graphs of the two datasets ({quote_some(names)}) were taken to be different "
        "subjects; if they are the same, set `paired: true`."
    ),
    "ids_paired": lambda: (
        "Equal subject ids in the two datasets were taken to be the same subjects; if they are "
        "not, set `paired: false`."
    ),
    "partly_paired": lambda both, a, b: (
        f"Subjects seen on both sides: {both:,}. Those seen on only one ({a + b:,}) "
        + ("are compared with each other." if a and b else "have nobody to be compared with.")
    ),
}
