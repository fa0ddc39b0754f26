# Builds the binaries for a tag such as v0.1.0, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An older Ubuntu, since a binary needs at least the glibc that it was built against.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      NAME: wecrew-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal
          cargo "+$rust" build --release --locked
      - name: Check that it runs and is the tag's version
        run: |
          test "$(target/release/wecrew --version)" = "wecrew ${GITHUB_REF_NAME#v}"
          echo /ping | WECREW_HOME="$RUNNER_TEMP/home" target/release/wecrew chat | grep pong
      - name: Pack
        run: |
          mkdir -p "$NAME/completions"
          cp -R target/release/wecrew LICENSE README.md README.zh.md docs "$NAME"
          for shell in bash fish zsh; do
            target/release/wecrew completions "$shell" > "$NAME/completions/wecrew.$shell"
          done
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ env.NAME }}
          path: ${{ env.NAME }}.tar.gz
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Make the draft
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum wecrew-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes wecrew-*.tar.gz SHA256SUMS
