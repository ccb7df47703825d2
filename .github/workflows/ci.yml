name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    # These images are Debian, whose Chromium the browser tests drive.
    container:
      image: python:${{ matrix.python }}
      options: --init
    steps:
      - uses: actions/checkout@v6
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: make test
      - run: make book
