# Save as .github/workflows/decisions.yml. In SOURCE, name your copy of council.
name: Decisions
on: pull_request
permissions:
  contents: read
jobs:
  decisions:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
      SOURCE: git+URL@COMMIT  # written here, since a pull request from a fork gets no variables
      HAS_KEY: ${{ secrets.ANTHROPIC_API_KEY != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "$SOURCE"
      - run: council check --base "$BASE" --format github
      # Optional, and paid. It is skipped with no key, as for a fork or Dependabot.
      - if: ${{ !cancelled() && env.HAS_KEY == 'true' }}
        run: council review --base "$BASE" --format github --max-cost 1 --yes
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
