# yaml-language-server: $schema=../rules.schema.json
directives:
- Keep every amount of money in a Decimal; make it a float only as it is written to JSON.
rules:
- id: no-float-money
  message: Use Decimal for money.
  forbid: '^\s*\w*(_usd|cost|price|ceiling|budget)\w*: float\b'
  examples: {bad: ['    cost_usd: float = 0'], good: ['    cost_usd: Decimal', '    seconds: float']}
