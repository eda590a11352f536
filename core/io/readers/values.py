"""How cells become ids, labels and weights."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError

Place = Callable[[int], str]
"""Says where in its file a value is, such as "Line 7"."""

MISSING = ["nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "?", "."]
SPREADSHEET_ERROR = r"^#(N/A|NAME\?|REF!|VALUE!|NUM!|DIV/0!|NULL!|SPILL!|CALC!)"
INTEGER = r"^(0|-?[1-9][0-9]*)$"
EXACT_IN_FLOATS = 2**53
_NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|\d{1,3}([\s']\d{3})+([.,]\d+)?"
    r"|inf(inity)?)|true|false",
    re.IGNORECASE,
)
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}
_DECIMAL = r"^[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?$"
_SCIENTIFIC = r"^-?[0-9](\.[0-9]+)?[eE]\+[0-9]+$"  # the plus sets it apart from names like 2E3
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}(\%s[0-9]{3})+(\%s[0-9]*)?$"


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell could not be a weight, not even a missing one."""
    is_missing = cell.lower() in MISSING or (cell[:1] == "#" and re.match(SPREADSHEET_ERROR, cell))
    return bool(cell) and not is_number(cell) and not is_missing


def spelling_key(text: pl.Expr) -> pl.Expr:
    """Equal for patient, Patient and "patient.", and for left_frontal and Left frontal."""
    bare = text.str.to_lowercase().str.replace(r"(\w)[ .,;:]+$", "${1}")
    return bare.str.replace_all(r"(\pL)[ _-]+(\pL)", "${1} ${2}")


def trimmed(values: pl.Series) -> pl.Series:
    """Without padding, and with one spelling of each accent, space and width; null for a blank."""
    text = values.cast(pl.String).str.strip_chars()
    if text.str.contains(r"[^ -~]").any():
        text = text.str.normalize("NFC").str.replace_all(r"[\s\x00]", " ").str.strip_chars()
        text = text.str.replace_many(_FULL_WIDTH)
    return text.set(text == "", None)


def as_ids(values: pl.Series) -> pl.Series:
    """Text, in which 7, 7.0 and 7e+00 are all "7", while 007 stays as it is."""
    if values.dtype.is_integer():
        return values.cast(pl.String)
    text = trimmed(values)
    if not text.str.contains(r"^-?[0-9]+[.,eE]").any():
        return text
    scientific = text.str.contains(_SCIENTIFIC)
    number = text.cast(pl.Float64, strict=False)
    exact = scientific & (number == number.floor()) & (number.abs() < EXACT_IN_FLOATS)
    whole = number.cast(pl.Int64, strict=False).cast(pl.String)
    plain = text.str.replace(r"^(0|-?[1-9][0-9]*)(\.0+|,00?)$", "${1}")
    return whole.zip_with(exact.fill_null(False), plain)


def require_exact(ids: pl.Series) -> None:
    """Long ids that passed through floating point have lost digits, and so merged nodes."""
    rounded = ids.filter(ids.str.contains(r"^[0-9][.,][0-9]+[eE]\+(1[5-9]|2[0-9])$"))
    if len(rounded):
        raise rounded_id(rounded[0])


def rounded_id(value: object) -> InputError:
    return InputError(
        f"The id {value} has been rounded, as spreadsheets and floating point do to long numbers. "
        "Export the ids as text or integers."
    )


def as_labels(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Text or null. A column of whole numbers reads alike whether saved as 7 or as 7.0."""
    if not columns:
        return []
    # End to end, because a table may have hundreds of short columns.
    texts = [(c.fill_nan(None) if c.dtype.is_float() else c).cast(pl.String) for c in columns]
    text, height = trimmed(pl.concat(texts, rechunk=True)), len(texts[0])
    is_blank = (text == "n/a") | text.str.contains(SPREADSHEET_ERROR)  # BIDS spells a blank n/a
    text = text.set(is_blank.fill_null(False), None)
    numbers = text.set(text.is_in(["NA", "NaN", "nan"]).fill_null(False), None)
    whole, shape = as_ids(numbers), (len(texts), height)

    def throughout(fits: pl.Series) -> Array:
        everywhere = fits.fill_null(True).to_numpy().reshape(shape).all(1)
        return np.asarray(everywhere & numbers.is_not_null().to_numpy().reshape(shape).any(1))

    is_whole = throughout(whole.str.contains(INTEGER))
    is_decimal = throughout(numbers.str.contains(_DECIMAL))

    def column(index: int) -> pl.Series:
        form = whole if is_whole[index] else numbers if is_decimal[index] else text
        cells = form.slice(index * height, height)
        return _with_points(cells) if is_decimal[index] and not is_whole[index] else cells

    return list(map(column, range(len(texts))))


def _with_points(numbers: pl.Series) -> pl.Series:
    """A column of nothing but the likes of 1,234 does not say what its commas mean."""
    is_vague = numbers.str.contains(r"^[^,]*$|^[-+]?[1-9][0-9]{0,2},[0-9]{3}$").all()
    return numbers if is_vague else numbers.str.replace(",", ".", literal=True)


def as_weights(values: pl.Series, options: DatasetOptions, place: Place) -> Array:
    return require_finite(parse_numbers(values, options, place), options, place)


def parse_numbers(values: pl.Series, options: DatasetOptions, place: Place) -> Array:
    """Blanks and other missing values become NaN."""
    is_numeric = values.dtype.is_numeric() or values.dtype == pl.Boolean
    numbers = values.cast(pl.Float64) if is_numeric else _parse(trimmed(values), options, place)
    return numbers.to_numpy()


def fill_missing(weights: Array, options: DatasetOptions) -> Array:
    if options.missing_weight == "error":
        return weights
    return np.where(np.isnan(weights), int(options.missing_weight == "one"), weights)


def require_finite(weights: Array, options: DatasetOptions, place: Place) -> Array:
    if np.isfinite(weights).all():
        return weights
    weights = fill_missing(weights, options)
    if np.isnan(weights).any():
        raise InputError(
            f"{place(int(np.isnan(weights).argmax()))}: the weight is missing or NaN. Fill it in, "
            'or set `missing_weight` to "no_edge" or "one".',
            {"missing_weight": ["no_edge", "one"]},
        )
    if np.isinf(weights).any():
        raise InputError(
            f"{place(int(np.isinf(weights).argmax()))}: the weight is infinite. "
            "Replace it with a number, or with 0 for no edge."
        )
    return weights


def _parse(text: pl.Series, options: DatasetOptions, place: Place) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count() and options.decimal != ",":
        return numbers
    plain = text.str.to_lowercase().replace({"true": "1", "false": "0"})
    plain = plain.str.replace("\N{MINUS SIGN}", "-", literal=True)
    plain = plain.str.replace_all(r"[ ']([0-9]{3})\b", "${1}")  # 1 234 and 1'234
    point = options.decimal or _decimal_mark(plain, place)
    group = "," if point == "." else "."
    grouped = plain.str.contains(_GROUPED % (group, point)).fill_null(False)
    plain = plain.str.replace_all(group, "", literal=True).zip_with(grouped, plain)
    numbers = plain.str.replace(point, ".", literal=True).cast(pl.Float64, strict=False)
    wrong = (numbers.is_null() & ~plain.is_in(MISSING)).arg_true()
    if len(wrong):
        raise InputError(
            f"{place(wrong[0])}: the weight {text[wrong[0]][:50]!r} is not a number. "
            "Correct it, or name the right column in `columns.weight`."
        )
    return numbers


def _decimal_mark(text: pl.Series, place: Place) -> str:
    with_comma = text.str.contains(r"^[-+]?[0-9.]*,[0-9]").fill_null(False)
    commas = text.filter(with_comma)
    if not commas.str.contains(_GROUPED % (",", ".")).all():
        return ","
    if commas.is_empty() or commas.str.contains(r",.*[,.]").any():
        return "."
    raise InputError(
        f"{place(with_comma.arg_true()[0])}: the comma in {commas[0]!r} may mark decimals or "
        'thousands. Set `decimal` to "," or ".".',
        {"decimal": [",", "."]},
    )
