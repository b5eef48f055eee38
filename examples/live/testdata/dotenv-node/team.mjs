// Loads .env the usual way, and makes one call with the client that the argument names.
import "dotenv/config";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const request = { model: "m", max_tokens: 9, messages: [{ role: "user", content: "Plan." }] };
if (process.argv[2] === "openai") {
  await new OpenAI({ maxRetries: 0 }).chat.completions.create(request);
} else {
  await new Anthropic({ maxRetries: 0 }).messages.create(request);
}
