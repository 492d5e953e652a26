"""Changing what was said, in a saved state."""

from typing import Any

from magnb.core.messages import BaseChatMessage, HandoffMessage, TextMessage


def with_new_text(state: dict[str, Any], message: BaseChatMessage, text: str) -> dict[str, Any]:
    """`state` as it would be had its newest message, `message`, said `text`."""
    if isinstance(message, HandoffMessage):
        edited = message.replace(content=text).dump()
    else:
        edited = TextMessage(id=message.id, source=message.source, content=text).dump()

    def edit(part: Any) -> Any:
        if isinstance(part, list):
            return [edit(item) for item in part]
        if not isinstance(part, dict):
            return part
        if part.get("id") == message.id:  # In the thread, or waiting for a teammate to read it.
            return edited
        part = {key: edit(item) for key, item in part.items()}
        if isinstance(history := part.get("messages"), list) and history:  # In its author's mind.
            last = history[-1]
            if isinstance(last, dict) and is_the_reply(last):
                history[-1] = {"type": last["type"], "source": message.source, "content": text}
        if part.get("stage") == "facts" and part.get("task") == message.to_model_text():
            part["task"] = text
        return part

    def is_the_reply(saved: dict[str, Any]) -> bool:
        return (
            saved.get("type") == "AssistantMessage"
            and saved.get("source") == message.source
            and isinstance(saved.get("content"), str)
        )

    result: dict[str, Any] = edit(state)
    return result
