# Builds, tries and publishes the packages for a tag such as v0.2.0. docs/maintainers/architecture.md lists what it needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  # Cargo.toml has no address of its own, so that a fork's packages name the fork.
  NAME_REPOSITORY: 's|^license = .*|$&\nrepository = "${{ github.server_url }}/${{ github.repository }}"|'

jobs:
  tests:
    uses: ./.github/workflows/tests.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: grep -x "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Build
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal
          perl -pi -e "$NAME_REPOSITORY" Cargo.toml
          RUSTUP_TOOLCHAIN=$rust packaging/build
      - name: Get a first answer from each package
        run: for kind in npm wheel archive; do packaging/try "$kind"; done
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  # Each place has a job of its own, so that one which fails can be run again alone.
  publish:
    needs: [tests, build]
    strategy:
      fail-fast: false
      matrix:
        place: [github, npm, pypi, crates]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true

      - name: Publish the archives and the formula
        if: matrix.place == 'github'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          packaging/formula "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" >dist/wecrew.rb
          (cd dist && sha256sum ./*.tar.gz >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*.tar.gz dist/SHA256SUMS dist/wecrew.rb
      - name: Put the formula in the tap
        if: matrix.place == 'github' && vars.HOMEBREW_TAP != ''
        env:
          GH_TOKEN: ${{ secrets.HOMEBREW_TAP_TOKEN }}
          FORMULA: repos/${{ vars.HOMEBREW_TAP }}/contents/Formula/wecrew.rb
        run: |
          earlier=$(gh api "$FORMULA" --jq .sha) || earlier=
          gh api --method PUT "$FORMULA" -f message="wecrew $GITHUB_REF_NAME" -f content="$(base64 -w0 dist/wecrew.rb)" \
            ${earlier:+-f sha="$earlier"}

      - name: Publish the npm packages
        if: matrix.place == 'npm'
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          # The main one goes last, so that nobody installs it before its binary is there.
          for package in dist/wecrew-{linux,darwin}-*.tgz "dist/wecrew-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish --provenance --access public "./$package"
          done

      - name: Keep only the wheels
        if: matrix.place == 'pypi'
        run: find dist -type f ! -name '*.whl' -delete
      - uses: pypa/gh-action-pypi-publish@release/v1
        if: matrix.place == 'pypi'

      - name: Publish the crate
        if: matrix.place == 'crates'
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
        run: |
          perl -pi -e "$NAME_REPOSITORY" Cargo.toml
          cargo publish --locked --allow-dirty
