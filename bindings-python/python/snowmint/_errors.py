"""The one exception of the package."""


class SnowmintError(Exception):
    """An error with a stable `code`, such as "lease_expired". Match on that, not on the text."""

    __module__ = "snowmint"

    code: str
    message: str

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
