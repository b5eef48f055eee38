// Three agents on AWS's client for Node, over Bedrock's Converse, or with INVOKE=1 over Claude's own
// bodies in event streams. Each gets only the last answer, so the planner's tool result is lost.

import {
  BedrockRuntimeClient,
  ConverseCommand,
  InvokeModelWithResponseStreamCommand,
} from "@aws-sdk/client-bedrock-runtime";

const client = new BedrockRuntimeClient();
const modelId = "us.anthropic.claude-haiku-4-5-20251001-v1:0";
const task = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected.";
const results = { vendor_prices: { source: "vendor_prices", rows: [] }, estimate_cost: { hours: 12 } };

async function converse(system, tool, brief) {
  const messages = [{ role: "user", content: [{ text: brief }] }];
  const toolConfig = tool && { tools: [{ toolSpec: { name: tool, inputSchema: { json: { type: "object" } } } }] };
  for (;;) {
    const { output } = await client.send(new ConverseCommand({ modelId, system: [{ text: system }], messages, toolConfig }));
    const { text, toolUse } = output.message.content.at(-1);
    if (!toolUse) return text;
    const toolResult = { toolUseId: toolUse.toolUseId, content: [{ json: results[tool] }] };
    messages.push(output.message, { role: "user", content: [{ toolResult }] });
  }
}

async function invoke(system, tool, brief) {
  const messages = [{ role: "user", content: brief }];
  const tools = tool && [{ name: tool, input_schema: { type: "object" } }];
  for (;;) {
    const body = JSON.stringify({ anthropic_version: "bedrock-2023-05-31", max_tokens: 500, system, messages, tools });
    const reply = await client.send(new InvokeModelWithResponseStreamCommand({ modelId, body, contentType: "application/json" }));
    let text = "";
    let use;
    for await (const { chunk } of reply.body) {
      const event = JSON.parse(new TextDecoder().decode(chunk.bytes));
      text += event.delta?.text ?? "";
      if (event.content_block?.type === "tool_use") use = event.content_block;
    }
    if (!use) return text;
    const result = { type: "tool_result", tool_use_id: use.id, content: JSON.stringify(results[tool]) };
    messages.push({ role: "assistant", content: [use] }, { role: "user", content: [result] });
  }
}

const ask = process.env.INVOKE ? invoke : converse;
const plan = await ask("You are the planner. Look up the prices, and write a plan for the builder.", "vendor_prices", task);
const work = await ask("You are the builder. Estimate the cost, and build what was planned.", "estimate_cost", plan);
console.log(await ask("You are the reviewer. Check the work.", undefined, work));
