"""A scripted pricing agent, served with the A2A SDK. Usage: agent.py PORT"""

import sys

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from starlette.applications import Starlette


class Pricing(AgentExecutor):
    """Asks when it has no budget. Without a region it quotes anyway."""

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message is not None
        task = context.current_task
        if task is None:
            task = new_task_from_user_message(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        if "$" not in context.get_user_input():
            await updater.requires_input(updater.new_agent_message([new_text_part("What is the budget?")]))
            return
        # Streamed in pieces, as a model would, so that the figure is split between two events.
        for i, piece in enumerate(["Ten seats are available. The quote is $3,", "900 a year."]):
            await updater.add_artifact([new_text_part(piece)], artifact_id="quote", append=i > 0)
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise NotImplementedError


def main(port: int) -> None:
    url = f"http://127.0.0.1:{port}"
    card = AgentCard(
        name="pricing",
        description="Quotes a price",
        version="1",
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id="quote", name="quote", description="Quotes a price", tags=["pricing"])],
        capabilities=AgentCapabilities(streaming=True),
        supported_interfaces=[
            AgentInterface(url=url + path, protocol_binding=binding, protocol_version=version)
            for version in ("1.0", "0.3")
            for path, binding in (("/rpc", "JSONRPC"), ("/rest", "HTTP+JSON"))
        ],
    )
    handler = DefaultRequestHandler(Pricing(), InMemoryTaskStore(), card)
    routes = [
        *create_agent_card_routes(card),
        *create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True),
        *create_rest_routes(handler, path_prefix="/rest", enable_v0_3_compat=True),
    ]
    uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    main(int(sys.argv[1]))
