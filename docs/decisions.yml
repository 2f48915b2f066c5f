# Save as .github/workflows/decisions.yml. Set the variable COUNCIL_SOURCE to git+URL@COMMIT of your copy of council.
name: Decisions
on: pull_request
permissions:
  contents: read
jobs:
  decisions:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
      SOURCE: ${{ vars.COUNCIL_SOURCE }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "$SOURCE"
      - run: council check --base "$BASE" --format github
      # Optional, and paid. A pull request from a fork gets no secrets.
      - if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        run: council review --base "$BASE" --format github --max-cost 1 --yes
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
