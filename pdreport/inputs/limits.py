"""The largest inputs that pdreport takes."""

from pdreport.errors import InputError

MAX_FEATURES = 5_000
MAX_OUTPUTS = 100
MAX_TABLE_BYTES = 4 * 10**9


def check_features(count: int) -> None:
    if count > MAX_FEATURES:
        raise InputError(
            f"The model has {count:,} inputs, and the limit is {MAX_FEATURES:,}. If they are encoded from "
            "fewer columns, save the encoder and the model as one Pipeline and give the original columns."
        )


def check_outputs(count: int) -> None:
    if count > MAX_OUTPUTS:
        raise InputError(
            f"The model has {count:,} outputs or classes, and the limit is {MAX_OUTPUTS:,}. "
            "From Python, pass a function that returns only those that matter."
        )


def check_table_size(unpacked_bytes: int) -> None:
    if unpacked_bytes > MAX_TABLE_BYTES:
        raise InputError(
            f"The table unpacks to more than the limit of {MAX_TABLE_BYTES / 1e9:g} GB. "
            "Save a random sample of its rows: a report needs only a few thousand."
        )
