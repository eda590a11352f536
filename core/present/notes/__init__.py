"""The sentence for each typed note. A module holds the notes of one part of the analyses."""

from blockmotif.core.present.notes import cohorts, discovery, motifs
from blockmotif.schema.notes import Note

_SENTENCES = cohorts.SENTENCES | discovery.SENTENCES | motifs.SENTENCES
_SENTENCES["text"] = lambda text: text


def sentence(note: Note) -> str:
    return _SENTENCES[note.code](**note.values)
