"""What a server turns out not to take. Nothing is known in advance: it is learnt from refusals."""

from enum import Enum

from magnb.models.client import ModelRequest, has_image
from magnb.models.openai.failures import Failure


class Quirk(Enum):
    """Each value is what the reader is told."""

    NO_STREAM_OPTIONS = "does not report tokens in a stream."
    NO_MAX_TOKENS = "takes max_tokens under the name max_completion_tokens."
    NO_STOP = "takes no stop sequences, so its replies run to their end."
    NO_SCHEMA = "refused a JSON schema, so the schema is given in the prompt."
    NO_JSON_MODE = "has no JSON mode, so JSON is asked for in the prompt."
    IGNORES_SCHEMA = "ignored a JSON schema, so the schema is given in the prompt too."
    NO_IMAGES = "refused an image."
    NO_SYSTEM = "takes no system message, so that is sent as the user's."
    STRICT_ROLES = "needs user and assistant to speak in turn, so messages are arranged that way."


_FORMAT = r"response.?format|json.?(schema|object|mode)|text\.format|structured|schema|grammar"
_ROLES = r"must alternate|unexpected role|successive user"
_SYSTEM = r"system role (is )?not supported|developer instruction|does not support .?system"


def suspect(failure: Failure, request: ModelRequest, known: set[Quirk]) -> Quirk | None:
    """The quirk that would explain a refusal, if there is one that has not been tried."""
    # llama.cpp reports some bad requests as 500, and OpenRouter as 404.
    if failure.status not in (400, 404, 415, 422, 500, 501) or failure.too_long:
        return None
    wanted = request.response_format
    bad_format = wanted is not None and failure.mentions(_FORMAT)
    signs = {
        Quirk.NO_STREAM_OPTIONS: failure.mentions("stream_options|include_usage"),
        Quirk.NO_MAX_TOKENS: failure.mentions("use .?max_completion_tokens"),
        Quirk.NO_STOP: "stop" in request.options and failure.mentions(r"\bstop\b"),
        Quirk.NO_IMAGES: any(map(has_image, request.messages)) and _about_seeing(failure),
        Quirk.NO_SYSTEM: failure.mentions(_SYSTEM),
        Quirk.STRICT_ROLES: failure.mentions(_ROLES),
        Quirk.NO_SCHEMA: bad_format and wanted is not None and wanted.json_schema is not None,
        Quirk.NO_JSON_MODE: bad_format,
    }
    return next((quirk for quirk, seen in signs.items() if seen and quirk not in known), None)


def is_general(quirk: Quirk, failure: Failure) -> bool:
    """Whether the refusal is of all such requests, and not of one odd schema or image."""
    if quirk is Quirk.NO_IMAGES:
        return not failure.mentions("too large|exceeds|invalid.image|image.parse|failed to load")
    return not failure.mentions("invalid schema|schema conversion|failed.generation")


def _about_seeing(failure: Failure) -> bool:
    return failure.mentions(r"image|vision|multi.?modal|content.? must be a string")
