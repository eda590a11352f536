"""Whether differences are small enough to call two things equivalent, in words."""

from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import percent


def equivalence(view: LocalTestsView, *, offered: bool = True) -> str:
    if not view.tested:
        return ""
    if not getattr(view.result, "tolerance", None):
        advice = ": set a `tolerance` to test for that" * offered
        found_none = not (view.rejected or view.result.overall.rejected)
        return f"This does not show that they match{advice}." * found_none
    found = dict(view.tests["verdict"].value_counts().rows())
    differs, equivalent, undecided = (
        found.get(verdict, 0) for verdict in ("differs", "equivalent", "undecided")
    )
    return (
        f"{view.noun.capitalize()}s shown to lie within {bound(view)}: {equivalent:,}; shown to "
        f"lie beyond it: {differs:,}; undecided: {undecided:,}."
    )


def bound(view: LocalTestsView) -> str:
    if not (tolerance := view.spec["tolerance"]):
        return f"a squared spread of {view.spec['epsilon']:g} times the mean"
    if view.spec["measure"] == "log_mean_weight":
        spread, difference = f"spread of {tolerance:g} in log weight", f"{2 * tolerance:g}"
    else:
        spread, difference = f"relative spread of {percent(tolerance)}", percent(2 * tolerance)
    return f"a {spread} (a difference of {difference} between two)"
