"""The sentence for each typed note. A module holds the notes of one part of the analyses."""

from blockmotif.core.present.notes import cohorts, discovery, motifs
from blockmotif.schema.notes import Note

_SENTENCES = cohorts.SENTENCES | discovery.SENTENCES | motifs.SENTENCES
_SENTENCES["values_cut"] = lambda kept, cells, most_rows: (
    f"The table `values` has at most {most_rows:,} rows, so of {cells:,} cells it holds the "
    f"{kept:,} with the smallest p-values; select fewer nodes to get others."
)
_SENTENCES["text"] = lambda text: text


def sentence(note: Note) -> str:
    return _SENTENCES[note.code](**note.values)
