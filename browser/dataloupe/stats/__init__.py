"""Statistics of a dataset's splits, as plain functions that every interface shares."""
