"""`python -m benchmarks [TOPIC...]` prints each ratio as a row of a Markdown table."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path


def main(topics: list[str]) -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name for module in modules if module.name not in ("__main__", "support")]
    if unknown := set(topics) - set(known):
        sys.exit(f"unknown topic {min(unknown)!r}. Choose from: {', '.join(known)}.")
    print("| topic | work | ours | beside | ratio | target |\n|---|---|---|---|---|---|")
    for topic in topics or known:
        for ratio in import_module(f"benchmarks.{topic}").measure_ratios():
            ours, other = (
                f"{_format_number(n)} {ratio.unit}" for n in (ratio.ours, ratio.baseline)
            )
            cells = (topic, ratio.work, ours, other, _format_number(ratio.value), ratio.target)
            print(f"| {' | '.join(cells)} |", flush=True)


def _format_number(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


if __name__ == "__main__":
    main(sys.argv[1:])
