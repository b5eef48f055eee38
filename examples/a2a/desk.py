"""A scripted front desk that passes a customer's request on to the pricing agent over A2A.

Like many gateways, it builds a new message from the text and drops the caller's metadata.
"""

import argparse
import asyncio
import os

import httpx
from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.helpers import get_message_text, get_stream_response_text, new_text_message
from a2a.types import Role, SendMessageRequest


async def main(options: argparse.Namespace) -> None:
    incoming = new_text_message("Quote ten seats. The budget ceiling is $4,200.", role=Role.ROLE_USER)
    incoming.metadata.update({"region": "eu-west"})

    outgoing = new_text_message(get_message_text(incoming), role=Role.ROLE_USER)
    if options.keep_metadata:
        outgoing.metadata.CopyFrom(incoming.metadata)

    async with httpx.AsyncClient(timeout=60) as http:
        card = await A2ACardResolver(http, os.environ["PRICING_URL"]).get_agent_card()
        wanted = [i for i in card.supported_interfaces if i.protocol_version == options.version]
        del card.supported_interfaces[:]
        card.supported_interfaces.extend(wanted)
        config = ClientConfig(
            httpx_client=http, streaming=options.stream, supported_protocol_bindings=[options.binding]
        )
        client = await create_client(card, config)
        async for event in client.send_message(SendMessageRequest(message=outgoing)):
            print(get_stream_response_text(event, delimiter=""), end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--keep-metadata", action="store_true")
    parser.add_argument("--stream", action="store_true")
    parser.add_argument("--version", default="1.0", choices=["1.0", "0.3"])
    parser.add_argument("--binding", default="JSONRPC", choices=["JSONRPC", "HTTP+JSON"])
    asyncio.run(main(parser.parse_args()))
