// Goes through the loop as an agent would, with the official client, in the `door` project. Its argument is polymut.
"use strict";

const assert = require("node:assert/strict");
const { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { setTimeout: pause } = require("node:timers/promises");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "test", version: "1" });
const call = (name, parameters, options) => client.callTool({ name, arguments: parameters }, undefined, options);

async function says(name, parameters, pattern, isError = false) {
  const result = await call(name, parameters);
  assert.match(result.content[0].text, pattern);
  assert.equal(result.isError, isError);
}

async function loop() {
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name).sort(), ["brief", "check_again", "propose", "run", "survivors"]);
  await says("survivors", {}, /there is no report/, true);

  const steps = [];
  const run = await call("run", { paths: ["door.py"] }, { onprogress: (step) => steps.push(step) });
  assert.match(run.content[0].text, /of faults noticed/);
  assert(steps.some((step) => step.total));
  assert(steps.every((step, index) => index === 0 || step.progress > steps[index - 1].progress));

  const first = (await call("survivors", { limit: 1 })).structuredContent;
  const second = (await call("survivors", { offset: first.nextOffset })).structuredContent;
  assert.deepEqual([first.total, first.survivors[0].after], [2, "return hour >= 21"]);
  assert.deepEqual([second.nextOffset, second.survivors.map((each) => each.after)], [null, ["return hour > 22"]]);
  const [boundary, literal] = [first.survivors[0].id, second.survivors[0].id];
  await says("brief", { ids: [boundary] }, /Change no production code.*never with hour == 21/s);

  await says("propose", { id: literal, class: "equivalent", reason: "nobody comes at 22" }, /undecided/);
  assert.match(readFileSync("polymut-triage.toml", "utf8"), /class = "undecided"\nproposed = "equivalent"/);
  appendFileSync("test_door.py", "\n\ndef test_closing():\n    assert not is_late(21)\n");
  await says("check_again", {}, /2 survivors, now 1\.\n.*killed by test_door.py::test_closing/);
}

async function guards() {
  for (const tool of ["run", "survivors", "brief", "check_again"]) {
    await says(tool, { paths: [".."] }, /outside the root/, true);
  }
  await says("run", { paths: ["--out=elsewhere"] }, /does not exist/, true);
}

async function cancellation() {
  const sign = `${process.cwd()}/../shared/started`;
  const test = `import os, time\n\ndef test_slow():\n    open(${JSON.stringify(sign)}, "w").write(str(os.getpid()))\n    time.sleep(600)\n`;
  writeFileSync("test_slow.py", test);
  const controller = new AbortController();
  const run = call("run", {}, { signal: controller.signal });
  while (!existsSync(sign) || !readFileSync(sign, "utf8")) await pause(20);
  controller.abort();
  await assert.rejects(run);
  rmSync("test_slow.py");
  await says("run", {}, /of faults noticed/);
  const state = `/proc/${readFileSync(sign, "utf8")}/status`;
  assert(!existsSync(state) || readFileSync(state, "utf8").includes("zombie"));
}

async function main() {
  await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp"], env: process.env }));
  try {
    await loop();
    await guards();
    await cancellation();
  } finally {
    await client.close();
  }
}

main();
