"""The format version check that files and databases share."""

from sessiontck.spec.errors import Unavailable


def check_format_version(label: object, version: int, max_version: int) -> None:
    if version > max_version:
        raise Unavailable(
            f"{label} has format version {version}, and this release reads up to {max_version}. "
            "Nothing was changed. Upgrade sessiontck to open it."
        )
