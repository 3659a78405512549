# Builds and tests the packages of every platform. A tag gathers them in a draft release.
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
  test:
    runs-on: ubuntu-24.04
    container: rust:1-bookworm
    timeout-minutes: 90
    steps:
      - &checkout
        uses: actions/checkout@v6
        with:
          persist-credentials: false
      - &python
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - &node
        uses: actions/setup-node@v6
        with:
          node-version: 22
      - &micromamba
        uses: mamba-org/setup-micromamba@v3
      - run: .ci/run

  linux:
    runs-on: ubuntu-24.04
    container: rust:1-bookworm
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target:
          - x86_64-unknown-linux-gnu
          - aarch64-unknown-linux-gnu
          - x86_64-unknown-linux-musl
          - aarch64-unknown-linux-musl
    steps:
      - *checkout
      - *python
      - *node
      - *micromamba
      - run: cargo xtask platforms ${{ matrix.target }}
      - &upload
        uses: actions/upload-artifact@v7
        with:
          name: target-${{ matrix.target }}
          path: |
            dist/*${{ matrix.target }}*
            dist/*.whl
            dist/addons
          if-no-files-found: error

  macos-and-windows:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    steps:
      - *checkout
      - &both-pythons
        uses: actions/setup-python@v6
        with:
          python-version: |
            3.14t
            3.11
      - *node
      - &java
        uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 21
      - run: cargo test --locked -p snowmint --all-features
      - run: cargo xtask dist --target ${{ matrix.target }}
      - *upload

  # The packages that take in every target's library, and those that are source code.
  gather:
    needs: [linux, macos-and-windows]
    runs-on: ubuntu-24.04
    container: rust:1-bookworm
    timeout-minutes: 60
    steps:
      - *checkout
      - *python
      - *node
      - *micromamba
      - uses: actions/download-artifact@v8
        with:
          pattern: target-*
          merge-multiple: true
          path: dist
      - run: cargo xtask dist node
        env:
          SNOWMINT_PREBUILT_ADDONS: dist/addons
      - run: cargo xtask dist jvm
      - run: cargo xtask dist python
      - run: cargo package --locked -p snowmint && cp target/package/*.crate dist
      - run: tar -czf dist/snowmint-swift.tar.gz LICENSE-* -C dist swift
      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: |
            dist/*snowmint*
            dist/registry
          if-no-files-found: error

  smoke:
    needs: gather
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    steps:
      - *checkout
      - *both-pythons
      - *node
      - *java
      - &download
        uses: actions/download-artifact@v8
        with:
          name: packages
          path: dist
      - run: mvn --batch-mode --file dist/snowmint-[0-9]*.pom dependency:copy-dependencies -DoutputDirectory=jars
      - run: cargo xtask smoke
        env:
          CLASSPATH: ${{ github.workspace }}/dist/jars/*

  draft:
    if: github.ref_type == 'tag'
    needs: [test, smoke]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - *download
      - working-directory: dist
        run: |
          mv registry/*.tgz "snowmint_registry-${GITHUB_REF_NAME#v}.tgz" && rmdir registry
          sha256sum -- *snowmint* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
