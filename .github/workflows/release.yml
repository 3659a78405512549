# Builds the prebuilt packages of every platform. A tag gathers them in a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    name: ${{ matrix.node }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # `node` and `jna` are what each calls the platform. An older Linux asks for an older glibc.
        include:
          - { runner: ubuntu-22.04, node: linux-x64, jna: linux-x86-64, prefix: lib, suffix: so }
          - { runner: ubuntu-22.04-arm, node: linux-arm64, jna: linux-aarch64, prefix: lib, suffix: so }
          - { runner: macos-15-intel, node: darwin-x64, jna: darwin-x86-64, prefix: lib, suffix: dylib }
          - { runner: macos-15, node: darwin-arm64, jna: darwin-aarch64, prefix: lib, suffix: dylib }
          - { runner: windows-2022, node: win32-x64, jna: win32-x86-64, prefix: "", suffix: dll, exe: .exe }
    env:
      NODE_PLATFORM: ${{ matrix.node }}
      JNA_PLATFORM: ${{ matrix.jna }}
      DLL_PREFIX: ${{ matrix.prefix }}
      DLL_SUFFIX: ${{ matrix.suffix }}
      COMMAND: snowmint${{ matrix.exe }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable --no-self-update && mkdir -p out/{packages,addons,"jar/$JNA_PLATFORM"}

      - name: The command
        run: |
          cargo build --locked --release -p snowmint-cli
          "target/release/$COMMAND" new -n 3 | "target/release/$COMMAND" decode
          tar -czf "out/packages/snowmint-cli-$NODE_PLATFORM.tar.gz" LICENSE-* -C target/release "$COMMAND"

      - name: The wheel
        run: |
          python -m pip install --upgrade pip
          python -m pip install --group build
          maturin build --locked --release --features abi3 --out out/packages
          python -m pip install out/packages/*.whl
          python -c 'import snowmint; print(snowmint.Snowflake("local").next())'

      - name: The Node addon
        run: |
          cargo build --locked --release -p snowmint-node
          cp "target/release/${DLL_PREFIX}snowmint_node.$DLL_SUFFIX" "out/addons/snowmint.$NODE_PLATFORM.node"

      - name: The jar's library
        run: |
          cargo build --locked --release -p snowmint-uniffi
          cp "target/release/${DLL_PREFIX}snowmint_uniffi.$DLL_SUFFIX" "out/jar/$JNA_PLATFORM"

      - name: The C archive
        if: runner.os == 'Linux'
        run: cargo xtask dist c && cp dist/libsnowmint-*.tar.gz out/packages

      - uses: actions/upload-artifact@v4
        with:
          name: native-${{ matrix.node }}
          path: out
          if-no-files-found: error

  gather:
    needs: native
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq libjna-java
      - run: rustup update stable --no-self-update

      - name: The crate
        run: cargo package --locked -p snowmint

      - uses: actions/download-artifact@v4
        with:
          pattern: native-*
          merge-multiple: true
          path: out

      - name: One npm tarball, with every addon
        run: SNOWMINT_PREBUILT_ADDONS="$PWD/out/addons" cargo xtask dist node

      - name: One jar, with every library, and the Swift sources
        run: |
          cargo xtask dist jvm
          jar --update --file dist/snowmint-*.jar -C out/jar .
          tar -czf out/packages/snowmint-swift.tar.gz LICENSE-* -C dist swift

      - name: Checksums
        run: |
          cp dist/snowmint-*.{tgz,jar} target/package/snowmint-*.crate out/packages
          cd out/packages && sha256sum -- *snowmint* > SHA256SUMS

      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: out/packages
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: gather
    runs-on: ubuntu-22.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
