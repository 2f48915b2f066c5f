# yaml-language-server: $schema=../rules.schema.json
directives:
- Below the surfaces, raise a CouncilError or emit an event; do not print or exit.
rules:
- id: no-print
  message: Emit an event, or return it for a surface to show.
  forbid_code: 'print($$$)'
  language: python
  examples: {bad: ['print("done")'], good: ['emit("done")']}
- id: no-exit
  message: Raise a CouncilError, whose kind gives the exit code.
  forbid_code: 'sys.exit($$$)'
  language: python
  examples: {bad: ['sys.exit(2)'], good: ['raise BadInput("No goal.")']}
