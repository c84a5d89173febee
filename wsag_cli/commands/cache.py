from typing import Annotated

from typer import Option


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete cached features; models stay.")] = False,
) -> None:
    """Show where features are cached and how much room they take."""
    from wsag_cli.features.cache import LIMIT_BYTES, Cache, cache_folder

    if clear:
        Cache().shrink_to(0)
    sizes = [size for _, size, _ in Cache().entries()]
    used, limit = sum(sizes) / 1e6, LIMIT_BYTES / 1e6
    print(f"{cache_folder()}: {len(sizes)} entries, {used:,.1f} of {limit:,.0f} MB")
