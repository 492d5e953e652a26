"""`AzureOpenAIChatCompletionClient`."""

import os
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from magnb.core.errors import ModelError
from magnb.models.openai.client import Api, OpenAIChatCompletionClient
from magnb.models.openai.connection import Json
from magnb.models.openai.endpoint import Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI


class AzureEndpoint(Endpoint):
    key_variable = "AZURE_OPENAI_API_KEY"
    url_variable = "AZURE_OPENAI_ENDPOINT"

    def open(self, **more: Any) -> AsyncOpenAI:
        from openai import AsyncAzureOpenAI, OpenAIError

        try:
            return AsyncAzureOpenAI(base_url=self.url, api_key=self.key, **more, **self.settings)
        except OpenAIError as error:
            raise ModelError(str(error)) from None


class AzureOpenAIChatCompletionClient(OpenAIChatCompletionClient):
    """A model on Azure OpenAI. The other arguments are those of `OpenAIChatCompletionClient`.

    Args:
        model: The model's name, which prices are looked up by.
        azure_endpoint: Such as "https://NAME.openai.azure.com". By default AZURE_OPENAI_ENDPOINT.
        azure_deployment: The deployment's name, if it is not the model's.
        api_version: By default OPENAI_API_VERSION.
        azure_ad_token: A Microsoft Entra token, in place of `api_key` or AZURE_OPENAI_API_KEY.
        azure_ad_token_provider: A function that returns such a token.
    """

    def __init__(
        self,
        model: str,
        *,
        azure_endpoint: str | None = None,
        azure_deployment: str | None = None,
        api_version: str | None = None,
        azure_ad_token: str | None = None,
        azure_ad_token_provider: Any = None,
        api: Api = "chat",
        **arguments: Any,
    ) -> None:
        endpoint = azure_endpoint or os.environ.get("AZURE_OPENAI_ENDPOINT")
        version = api_version or os.environ.get("OPENAI_API_VERSION")
        if not endpoint:
            raise ValueError("Pass azure_endpoint=, or set AZURE_OPENAI_ENDPOINT.")
        if not version:
            raise ValueError("Pass api_version=, or set OPENAI_API_VERSION.")
        tokens = {
            "azure_ad_token": azure_ad_token,
            "azure_ad_token_provider": azure_ad_token_provider,
        }
        self._tokens = {name: value for name, value in tokens.items() if value}
        self._version = version
        deployment = azure_deployment or model
        url = f"{endpoint.strip().rstrip('/')}/openai"
        if api == "chat":
            url += f"/deployments/{quote(deployment, safe='')}"
        super().__init__(model, base_url=url, api=api, **arguments)
        self._options["model"] = deployment

    def _endpoint(self, base_url: str | None, api_key: Any, settings: Json) -> Endpoint:
        settings = settings | self._tokens | {"api_version": self._version}
        return AzureEndpoint(str(base_url), api_key, settings, from_environment=not self._tokens)
