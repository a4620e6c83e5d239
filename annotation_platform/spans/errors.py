"""The one error for input that a person can mend."""


class InputError(ValueError):
    """Bad input. Its text is one line that names the file, the line and the cause."""

    def __init__(self, cause: str, *, file: str | None = None, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = file
        self.line = line

    def at(self, file: str | None, line: int | None = None) -> "InputError":
        """The same cause, placed by a caller that knows where it was reading."""
        return InputError(self.cause, file=self.file or file, line=self.line or line)

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else None]))
        return f"{place}: {self.cause}" if place else self.cause
