name: Set up
description: Installs Go and Node, with their caches
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
    - uses: actions/setup-node@v6
      with:
        node-version: 24
        cache: npm
