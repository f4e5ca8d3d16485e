name: Set up
description: Installs Go and Node, with their caches
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        # go.mod names the oldest release that works. This takes the newest patch, with its security fixes.
        go-version: 1.26.x
        check-latest: true
    - uses: actions/setup-node@v6
      with:
        node-version: 24
        cache: npm
