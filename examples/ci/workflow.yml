# A GitHub Actions workflow, to copy to .github/workflows/. It expects a repository that holds the description,
# toolseal.yaml with `tests`, the built manifest.json, keys/signing.pub, and toolseal among its npm dependencies.
name: Tool manifest

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - name: Install
        run: npm ci --ignore-scripts && echo "$PWD/node_modules/.bin" >>"$GITHUB_PATH"
      - name: Check that the committed manifest is what the description builds
        run: toolseal build -o manifest.json --check
      - name: Test the policy
        run: toolseal test manifest.json
      - name: Show what changes
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git show "$BASE:manifest.json" >"$RUNNER_TEMP/base.json"
          toolseal diff "$RUNNER_TEMP/base.json" manifest.json --format markdown >>"$GITHUB_STEP_SUMMARY"
      # The label covers only the commits that were there when it was added: a later push fails again.
      - name: Refuse a looser policy until a reviewer adds the label
        if: github.event.action != 'labeled' || github.event.label.name != 'loosens-policy'
        run: toolseal diff "$RUNNER_TEMP/base.json" manifest.json --fail-on loosened

  sign:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    # The secret belongs to this environment, which only the main branch may use.
    environment: signing
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - name: Install
        run: npm ci --ignore-scripts && echo "$PWD/node_modules/.bin" >>"$GITHUB_PATH"
      - name: Check that the committed manifest is what the description builds
        run: toolseal build -o manifest.json --check
      # The run number stays the same when an old run is repeated, so that cannot pass for a newer release.
      - name: Sign
        env:
          TOOLSEAL_SIGNING_KEY: ${{ secrets.TOOLSEAL_SIGNING_KEY }}
        run: toolseal sign manifest.json --expires 90d --serial "$GITHUB_RUN_NUMBER"
      - name: Check that the deploy will trust this key
        run: toolseal verify manifest.json --trust keys/signing.pub
      - uses: actions/upload-artifact@v4
        with:
          name: manifest
          path: manifest.json*
