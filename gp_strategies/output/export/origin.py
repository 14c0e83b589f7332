"""Where a rule came from. It is users' text, so each target must still quote it."""

from gp_strategies.rules.strategy import Strategy


def title(saved: Strategy) -> str:
    symbol = _field(saved, "symbol")
    return f"Rule for {symbol}" if symbol else "Trading rule"


def origin(saved: Strategy) -> list[str]:
    """The title, then the training dates and the verdict where they are known."""
    start, end = _field(saved, "trained_from"), _field(saved, "trained_to")
    verdict = _field(saved, "verdict_text") or _field(saved, "verdict")
    lines = [title(saved)]
    if dates := [f"{word} {date}" for word, date in (("from", start), ("to", end)) if date]:
        lines.append(f"Trained {' '.join(dates)}")
    if verdict:
        lines.append(f"Verdict: {verdict}")
    if not saved.origin.found_rule:
        lines.append("No rule found.")
    return lines


def exit_notes(saved: Strategy) -> list[str]:
    """One line with the exits, if there are any."""
    exits = [
        name if value is True else f"{name} {value}" for name, value in saved.settings.exits.given.items()
    ]
    return [f"Exits: {', '.join(exits)}"] if exits else []


def _field(saved: Strategy, key: str) -> str:
    """On one line and without control characters, which would end a comment or spoil XML."""
    text = str(saved.record.get(key) or "")
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
