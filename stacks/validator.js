// Node loads this first. It makes the CDK's WebAssembly validator several times cheaper to run,
// and changes nothing that the validator does. docs/performance.md has the measurements.

// The validator runs once, so optimising all but its hottest code costs more than it saves.
// The flag is set this late because a changed flag voids the cached code of Node's own modules.
WebAssembly.Module = new Proxy(WebAssembly.Module, {
  construct(Module, args) {
    require("v8").setFlagsFromString("--wasm-tiering-budget=1500000000");
    return new Module(...args);
  },
});

// Its heap grows 64 KB at a time, and V8 answers each step with garbage collection.
// Growing it once avoids that, and pages that are never touched take no memory.
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    const { __wbindgen_malloc: allocate, __wbindgen_free: free } = instance.exports;
    const bytes = 256 << 20;
    if (allocate && free) free(allocate(bytes, 1), bytes, 1);
    return instance;
  },
});
