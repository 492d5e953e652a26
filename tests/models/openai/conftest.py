import PIL.Image
import pytest

from magnb import Image, OpenAIChatCompletionClient, UserMessage
from tests.support.provider import Provider


@pytest.fixture
def server():
    with Provider() as running:
        yield running


@pytest.fixture
def connect(server):
    def connect(model="any-name", **arguments):
        return OpenAIChatCompletionClient(
            model, **{"base_url": server.url, "max_retries": 0} | arguments
        )

    return connect


@pytest.fixture
def model(connect):
    return connect()


@pytest.fixture
def hello():
    return [UserMessage(content="Hello.", source="user")]


@pytest.fixture
def picture():
    return UserMessage(content=["Look.", Image(PIL.Image.new("RGB", (1, 1)))], source="user")


@pytest.fixture
def add():
    def add(a: int, b: int = 1) -> int:
        """Add two numbers."""
        return a + b

    return add
