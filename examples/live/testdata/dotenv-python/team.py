"""Loads .env the usual way, and makes one call with the client that the argument names."""

import sys

from dotenv import load_dotenv

load_dotenv()
if sys.argv[1] == "openai":
    import openai

    openai.OpenAI(max_retries=0).chat.completions.create(
        model="m", messages=[{"role": "user", "content": "Plan."}]
    )
else:
    import anthropic

    anthropic.Anthropic(max_retries=0).messages.create(
        model="m", max_tokens=9, messages=[{"role": "user", "content": "Plan."}]
    )
