"""The names of the columns that an audit adds."""

FINDINGS = "findings"
VERDICTS = (
    *(FINDINGS, "is_duplicate", "duplicate_group", "duplicate_score", "is_label_conflict"),
    *("is_leak", "leak_score", "leak_of", "is_label_suspect", "label_score", "suggested_label"),
    "outlier_score",
)
MEASURES = ("brightness", "contrast", "sharpness", "clipped", "width", "height", "colour_mode")
"""A dataset's own column of one of these names is kept instead."""
