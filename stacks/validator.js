// Node loads this first. It halves the time that the CDK's WebAssembly validator takes, and changes
// nothing that the validator does. docs/performance.md has the measurements.
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    // The validator runs once, so optimising all but its hottest code costs more than it saves.
    require("v8").setFlagsFromString("--wasm-tiering-budget=2000000000");
    const instance = new Instance(...args);

    // Its heap grows 64 KB at a time, and V8 answers each step with garbage collection.
    // Growing it once avoids that, and pages that are never touched take no memory.
    const { __wbindgen_malloc: allocate, __wbindgen_free: free } = instance.exports;
    const bytes = 256 << 20;
    if (allocate && free) free(allocate(bytes, 1), bytes, 1);
    return instance;
  },
});
