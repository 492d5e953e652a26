from typing import Any

from langchain_core.messages import SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph

from benchmarks.contestants import INSTRUCTIONS, TASK, cpu_a_turn


async def round_robin(url: str, turns: int, stream: bool = False) -> float:
    model = ChatOpenAI(model="member", base_url=url, api_key="none", streaming=stream)

    async def speak(state: MessagesState) -> dict[str, Any]:
        return {
            "messages": [await model.ainvoke([SystemMessage(INSTRUCTIONS), *state["messages"]])]
        }

    async def run(turns: int) -> None:
        graph = StateGraph(MessagesState)
        graph.add_edge(START, "first")
        for name, other in [("first", "second"), ("second", "first")]:
            graph.add_node(name, speak)
            graph.add_conditional_edges(
                name, lambda state, other=other: END if len(state["messages"]) > turns else other
            )
        await graph.compile().ainvoke(
            {"messages": [("user", TASK)]}, {"recursion_limit": turns + 9}
        )

    return await cpu_a_turn(run, turns)
