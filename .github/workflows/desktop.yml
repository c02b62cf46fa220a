name: Desktop packages

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Fetch Electron's binary
        run: node --eval "require('electron')"
      - name: Smoke-test real Electron
        run: ${{ runner.os == 'Linux' && 'xvfb-run' || '' }} npx vitest run test/desktop/real-electron.test.js
        env:
          REQUIRE_ELECTRON: '1'
      - run: npm run dist -- --config.extraMetadata.homepage="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        env:
          CSC_IDENTITY_AUTO_DISCOVERY: 'false'
      - name: Pack the command line with its own Node
        if: runner.os == 'Linux'
        run: npm run dist:cli
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: release/ckpt-triage-*
          if-no-files-found: error
