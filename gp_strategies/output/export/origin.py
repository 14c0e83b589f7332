"""Where a rule came from. It is users' text, so each target must still quote it."""

from gp_strategies.rules.strategy import Strategy


def title(saved: Strategy) -> str:
    symbol = _field(saved, "symbol")
    return f"Rule for {symbol}" if symbol else "Trading rule"


def origin(saved: Strategy) -> list[str]:
    """The title, then the training dates and the verdict where they are known."""
    start, end = _field(saved, "trained_from"), _field(saved, "trained_to")
    dates = f" from {start}" * bool(start) + f" to {end}" * bool(end)
    verdict = _field(saved, "verdict_text") or _field(saved, "verdict")
    return [title(saved), *[f"Trained{dates}"] * bool(dates), *[f"Verdict: {verdict}"] * bool(verdict)]


def _field(saved: Strategy, key: str) -> str:
    """On one line and without control characters, which would end a comment or spoil XML."""
    text = str(saved.record.get(key) or "")
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
