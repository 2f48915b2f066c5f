import sys

from councilkit.surfaces.action.job import ActionJob
from councilkit.surfaces.terminal.output import exit_code

if __name__ == "__main__":
    sys.exit(exit_code(lambda: ActionJob().run()))
