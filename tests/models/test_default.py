import pytest

from magnb import LocalModel, OpenAIChatCompletionClient, UserMessage, default_model


def test_a_key_alone_does_not_choose_a_paid_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "happens-to-be-set")
    monkeypatch.setenv("MAGNB_MODEL", " ")
    assert isinstance(default_model(), LocalModel)


async def test_the_environment_names_a_model_and_its_server(server, monkeypatch):
    monkeypatch.setenv("MAGNB_MODEL", "llama3.2:3b\r")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script = ["Hi.", "Hi."]
    for model in (default_model(), default_model("given")):
        assert isinstance(model, OpenAIChatCompletionClient)
        await model.create([UserMessage(content="Hello.", source="user")])
    assert [request["model"] for request in server.requests] == ["llama3.2:3b", "given"]


@pytest.mark.parametrize(
    ("name", "model"),
    [("local:owner/tiny", "tiny"), ("LOCAL: owner/tiny", "tiny"), ("tiny.gguf", "tiny")],
)
def test_some_names_mean_the_embedded_model(name, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny.gguf").write_bytes(b"GGUF")
    chosen = default_model(name)
    assert (type(chosen), chosen.model) == (LocalModel, model)
