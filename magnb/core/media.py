"""Pictures and tables, as they travel in messages and events."""

import base64
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import field_validator

from magnb.core.value import Value

if TYPE_CHECKING:
    import PIL.Image

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class Image(Value):
    """A PNG, JPEG, GIF or WebP picture. `data` is the file in base64."""

    data: str

    def __init__(self, image: PIL.Image.Image | None = None, /, **fields: Any) -> None:
        if image is not None:
            file = BytesIO()
            image.convert("RGBA" if image.has_transparency_data else "RGB").save(file, "PNG")
            fields["data"] = base64.b64encode(file.getvalue()).decode()
        super().__init__(**fields)

    @field_validator("data")
    @classmethod
    def _is_a_picture(cls, data: str) -> str:
        data = "".join(data.split())
        if not base64.b64decode(data, validate=True).startswith(tuple(_SIGNATURES)):
            raise ValueError("not a PNG, JPEG, GIF or WebP image")
        return data

    @classmethod
    def from_pil(cls, pil_image: PIL.Image.Image) -> Self:
        return cls(pil_image)

    @classmethod
    def from_base64(cls, base64_str: str) -> Self:
        return cls(data=base64_str)

    @classmethod
    def from_bytes(cls, file: bytes) -> Self:
        return cls(data=base64.b64encode(file).decode())

    @classmethod
    def from_file(cls, file_path: str | Path) -> Self:
        return cls.from_bytes(Path(file_path).read_bytes())

    @classmethod
    def from_uri(cls, uri: str) -> Self:
        if not uri.startswith("data:image/"):
            raise ValueError("Expected a data:image/...;base64 URI. Nothing is downloaded.")
        return cls(data=uri.partition(",")[2])

    def to_base64(self) -> str:
        return self.data

    @property
    def data_uri(self) -> str:
        head = base64.b64decode(self.data[:8])
        kind = next(kind for start, kind in _SIGNATURES.items() if head.startswith(start))
        return f"data:image/{kind};base64,{self.data}"

    @property
    def image(self) -> PIL.Image.Image:
        import PIL.Image

        return PIL.Image.open(BytesIO(base64.b64decode(self.data)))

    def _repr_html_(self) -> str:
        return f'<img src="{self.data_uri}" alt="An image">'

    def __repr__(self) -> str:
        return f"<Image, {len(self.data) * 3 // 4:,} bytes>"


class Table(Value):
    """The first rows and columns of a table, as text, with the size of the whole."""

    columns: list[str]
    rows: list[list[str]]
    total_rows: int
    total_columns: int
