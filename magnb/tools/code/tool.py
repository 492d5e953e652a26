"""A code executor as a tool, for an `AssistantAgent`."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field

from magnb.core.contents import CodeBlock
from magnb.runs.cancellation import CancellationToken
from magnb.runs.log import current_speaker
from magnb.tools.base import BaseTool
from magnb.tools.code.base import CodeExecutor, report_of
from magnb.tools.outputs import show
from magnb.tools.workbench import ToolResult


class _Code(BaseModel):
    code: str = Field(description="Python code. Print what you want to know.")


class PythonCodeExecutionTool(BaseTool[_Code, ToolResult]):
    """Runs the model's Python. Outside a sandbox, a person approves each call."""

    def __init__(self, executor: CodeExecutor) -> None:
        super().__init__(_Code, ToolResult, "CodeExecutor", "Run Python code.")
        self.executor = executor
        self.requires_approval = not executor.sandboxed

    async def run(
        self, args: _Code, cancellation_token: CancellationToken, call_id: str | None = None
    ) -> ToolResult:
        blocks = [CodeBlock(args.code, "python")]
        result = await self.executor.execute_code_blocks(blocks, cancellation_token)
        show(getattr(result, "media", ()), current_speaker.get(), call_id)
        return ToolResult.of_text(self.name, report_of(result), is_error=result.exit_code != 0)

    async def run_json(
        self,
        args: Mapping[str, Any],
        cancellation_token: CancellationToken,
        call_id: str | None = None,
    ) -> ToolResult:
        return await self.run(_Code.model_validate(args), cancellation_token, call_id)

    def return_value_as_string(self, value: ToolResult) -> str:
        return value.to_text()
