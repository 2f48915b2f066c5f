"""The GitHub Action. `action.yml` installs the project and runs this package."""
