"""The sentence for each typed note. A module holds the notes of one part of the analyses."""

from blockmotif.core.present.notes import cohorts, discovery, motifs
from blockmotif.schema.notes import Note

SENTENCES = cohorts.SENTENCES | discovery.SENTENCES | motifs.SENTENCES
SENTENCES["values_cut"] = lambda kept, cells, most_rows: (
    f"The table `values` has at most {most_rows:,} rows, so of {cells:,} cells it holds the "
    f"{kept:,} with the smallest p-values; select fewer nodes to get others."
)
SENTENCES["too_coarse"] = lambda tests: (
    f"Tests that could not pass the correction with so few units, whatever the data: {tests:,}."
)

CAUTIONS: dict[str, str] = {}
"""The notes that are set apart, each with the clause that it adds to the headline, if any."""


def sentence(note: Note) -> str:
    return SENTENCES[note.code](**note.values)
