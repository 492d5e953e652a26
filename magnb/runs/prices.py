"""What a model call costs, by the price list that comes with genai-prices. Nothing is fetched."""

import re
from datetime import UTC, datetime
from functools import cache, lru_cache
from importlib.util import find_spec

from magnb.core.events import ModelCall
from magnb.core.llm import RequestUsage

# Nobody can run these at home, so any server that offers one passes calls on to its maker.
_ONLY_FOR_SALE = re.compile(r"(chat)?gpt-(?!oss|2)\d|o\d(-|$)|claude-|gemini-|grok-", re.IGNORECASE)
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def list_price(call: ModelCall) -> float | None:
    """The call's price in US dollars on the day that it was made, if that is known."""
    reply = call.reply
    if reply is None or reply.usage is None:
        return None
    server = None if reply.server in THIS_MACHINE else reply.server
    if (server is None and not _ONLY_FOR_SALE.match(call.model)) or not has_price_list():
        return None
    hour = int(call.time // 3600)  # Some prices depend on the time of day.
    return _look_up(call.model, server, reply.usage, reply.cached_tokens or 0, hour)


@cache
def has_price_list() -> bool:
    return find_spec("genai_prices") is not None


@lru_cache(maxsize=16_384)
def _look_up(
    model: str, server: str | None, used: RequestUsage, cached: int, hour: int
) -> float | None:
    from genai_prices import Usage, calc_price

    urls: list[str | None] = [f"https://{server}/"] if server else []
    if _ONLY_FOR_SALE.match(model):
        urls.append(None)
    when = datetime.fromtimestamp(hour * 3600, UTC)
    for url in urls:
        try:
            tokens = Usage(
                input_tokens=used.prompt_tokens,
                output_tokens=used.completion_tokens,
                cache_read_tokens=min(cached, used.prompt_tokens),
            )
            price = calc_price(tokens, model, provider_api_url=url, genai_request_timestamp=when)
        except LookupError, ValueError:
            continue
        return float(price.total_price)
    return None
