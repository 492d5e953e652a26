import pytest

from magnb import (
    BufferedChatCompletionContext,
    ReplayChatCompletionClient,
    SelectorGroupChat,
    events,
)
from tests.support.casts import says, sent


def panel(*lines, **options):
    members = [says(name, *"abc") for name in ("web", "web_surfer", "critic")]
    options.setdefault("max_turns", 1)
    return SelectorGroupChat(members, ReplayChatCompletionClient(lines), **options)


@pytest.mark.parametrize(
    "reply", ["web_surfer", "Next: web surfer.", r"**web\_surfer**", "Web_Surfer"]
)
async def test_a_reply_that_mentions_one_candidate_is_accepted(reply):
    assert (await panel(reply).run(task="Go")).speakers == ["web_surfer"]


async def test_an_unclear_reply_is_retried_with_feedback():
    team = panel("web or critic", "nobody", "critic")
    result = await team.run(task="Go")
    assert result.own(events.SpeakerChosen)[0].replies == ["web or critic", "nobody", "critic"]
    assert "several" in sent(team, 1)[-1]
    assert "no candidate" in sent(team, 2)[-1]
    assert len(result.usage.by_purpose["selection"].calls) == 3


@pytest.mark.parametrize(("repeats", "fallback"), [(True, "critic"), (False, "web")])
async def test_the_fallback_is_the_previous_speaker_only_if_that_is_allowed(repeats, fallback):
    team = panel("critic", "?", "?", "?", max_turns=2, allow_repeated_speaker=repeats)
    result = await team.run(task="Go")
    assert result.speakers == ["critic", fallback]
    assert [choice.fallback for choice in result.own(events.SpeakerChosen)] == [False, True]


async def test_a_name_outside_the_candidates_is_never_chosen():
    team = panel(*["web"] * 3, candidate_func=lambda thread: ["critic", "web_surfer"])
    assert (await team.run(task="Go")).speakers == ["critic"]


async def test_a_custom_prompt_keeps_its_other_braces_and_a_context_limits_the_history():
    team = panel(
        "web",
        "critic",
        max_turns=2,
        selector_prompt="{participants} {history} {json}",
        model_context=BufferedChatCompletionContext(1),
    )
    await team.run(task="Go")
    assert sent(team) == ["['web_surfer', 'critic'] web: a {json}"]


async def test_a_small_model_is_held_to_the_candidates_and_its_reasoning_is_not_a_choice():
    reply = '{"needs": "not the web", "member": "critic"}'
    model = ReplayChatCompletionClient([reply], {"guided_ledger": True})
    team = SelectorGroupChat([says("web"), says("critic", "a")], model, max_turns=1)
    assert (await team.run(task="Go")).speakers == ["critic"]
    schema = model.requests[0].response_format.json_schema
    assert schema["properties"]["member"]["enum"] == ["web", "critic"]
