# Copy to .github/workflows/. Pull requests run one fixed seed; each night searches a new one over four shards.
name: faults

on:
  pull_request:
  schedule:
    - cron: '17 2 * * *'

permissions:
  contents: read

jobs:
  search:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(github.event_name == 'schedule' && '["1/4", "2/4", "3/4", "4/4"]' || '["1/1"]') }}
    env:
      SHARD: ${{ matrix.shard }}
      # An empty variable is not set. With no seed, all shards take the same one from the run's id.
      FAULTS_SEED: ${{ github.event_name == 'pull_request' && '1' || '' }}
      FAULTS_BUDGET_MS: ${{ github.event_name == 'schedule' && '300000' || '' }}
      # At night, one bug does not hide the next.
      FAULTS_MAX_FINDINGS: ${{ github.event_name == 'schedule' && '3' || '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - run: npx playwright install --with-deps chromium
      # It stops after 50 minutes, in time to write its report.
      - name: Search
        run: npx playwright test --shard="$SHARD" --reporter=dot,blob,playwright-faults/reporter --global-timeout=3000000
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: blob-${{ strategy.job-index }}
          path: blob-report
          retention-days: 1

  report:
    needs: search
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: actions/download-artifact@v4
        with:
          pattern: blob-*
          path: blobs
          merge-multiple: true
      - name: Merge
        run: |
          npx playwright merge-reports --config playwright.config.ts blobs
          cat faults-report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          # With Playwright's `trace` option on, its report holds your test users' logins.
          name: report
          path: |
            playwright-report
            faults-report
