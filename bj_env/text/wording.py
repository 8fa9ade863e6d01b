"""Numbers in sentences."""


def counted(number: float, noun: str) -> str:
    """Such as "1 shoe" or "2,880 shoes"."""
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"
