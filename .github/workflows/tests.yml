# Runs tests/run on Linux and on macOS.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: ubuntu-24.04
          # The rest of the end-to-end tests need Linux's own tools, such as Landlock, strace and GNU's sed.
          - runner: macos-15
            only: "--lib --test e2e -- base::process system_folders socket_path autostart policy::approval conformance::omp conformance::newer_omp conformance::claude conformance::codex login:: inbound::"
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Let the tests make namespaces, and give them a Chromium that is no snap
        if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          command -v chromium || sudo ln -s "$(command -v google-chrome)" /usr/local/bin/chromium
      - name: Test
        env:
          ONLY: ${{ matrix.only }}
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --component rustfmt,clippy
          read -ra only <<<"$ONLY"
          RUSTUP_TOOLCHAIN=$rust tests/run "${only[@]}"
