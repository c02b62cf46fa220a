name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - name: Install what the tests of mounts need
        run: sudo apt-get update && sudo apt-get install -y fuse3 libfuse3-dev sshfs rclone openssh-sftp-server
      - run: npm ci
      - run: npm run lint
      - run: pipx install ruff && .ci/lint-scripts
      - run: npm run typecheck
      - run: npm test
      - run: npm run test:slow
