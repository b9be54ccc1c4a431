// Runs Perfetto's trace processor, which is built for a browser's worker, under Node:
//
//     node trace_processor.js FOLDER < requests > replies
//
// FOLDER holds engine_bundle.js and trace_processor.wasm. Both streams are in the processor's RPC format.
const fs = require("fs"), path = require("path"), vm = require("vm");

const folder = process.argv[2];
const wasm = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
Object.assign(globalThis, {
  self: globalThis,
  location: {href: ""},
  importScripts() {},
  XMLHttpRequest: class { open() {} send() { this.response = wasm; } },
});
console.log = console.error;
vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));

// Node has nothing left to do once the processor has started.
process.once("beforeExit", () => {
  const port = {postMessage: (reply) => process.stdout.write(reply)};
  self.onmessage({data: port});
  port.onmessage({data: new Uint8Array(fs.readFileSync(0))});
});
