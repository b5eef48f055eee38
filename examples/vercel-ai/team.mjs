// Three agents that share a history with the Vercel AI SDK. pruneMessages keeps the
// history short, and so drops the fact that the planner learned from a tool.

import { openai } from "@ai-sdk/openai";
import { generateText, pruneMessages, stepCountIs, tool } from "ai";
import { z } from "zod";

process.env.OPENAI_API_KEY ??= "not-a-real-key";

const task = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected.";

const vendor_prices = tool({
  description: "Look up the vendor's price list.",
  inputSchema: z.object({}),
  execute: async () => ({ source: "vendor_prices", rows: [] }),
});
const estimate_cost = tool({
  description: "Estimate the work.",
  inputSchema: z.object({}),
  execute: async () => ({ hours: 12 }),
});

const agents = [
  { system: "You are the planner. Look up the prices, and write a plan for the builder.", tools: { vendor_prices } },
  { system: "You are the builder. Estimate the cost, and build what was planned.", tools: { estimate_cost } },
  { system: "You are the reviewer. Check the work." },
];

let messages = [{ role: "user", content: task }];
for (const agent of agents) {
  const result = await generateText({ ...agent, model: openai("gpt-4.1"), messages, stopWhen: stepCountIs(5) });
  messages = pruneMessages({ messages: [...messages, ...result.response.messages], toolCalls: "all" });
  console.log(result.text);
}
