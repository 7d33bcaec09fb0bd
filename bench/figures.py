"""Printing what was measured, and how it stands to its target."""

from commands import Cost


def print_costs(label: str, cost: Cost, remark: str = "") -> None:
    print(f"  {label:22} {cost.wall_seconds:8.3f} s wall {cost.cpu_seconds:8.3f} s CPU"
          f" {cost.peak_bytes / 1e6:8.1f} MB   {remark}".rstrip(), flush=True)


def at_least(figure: float, target: float | None, unit: str) -> str:
    if target is None:
        return f"{figure:.2f}{unit}"
    return f"{figure:.2f}{unit} ({'met' if figure >= target else 'MISSED'}: at least {target:g})"


def at_most(figure: float, target: float, unit: str) -> str:
    return f"{figure:.2f}{unit} ({'met' if figure <= target else 'MISSED'}: at most {target:g})"
