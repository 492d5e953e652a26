"""The client for OpenAI, Azure OpenAI, and every server that speaks their protocols."""

from magnb.models.openai.azure import AzureOpenAIChatCompletionClient
from magnb.models.openai.client import OpenAIChatCompletionClient

__all__ = ["AzureOpenAIChatCompletionClient", "OpenAIChatCompletionClient"]
