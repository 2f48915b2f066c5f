# yaml-language-server: $schema=../rules.schema.json
directives:
- Do no I/O in a debate; take a function from the engine, as `Floor` takes `ask`.
rules:
- id: no-io-imports
  message: Have the engine pass in a function that does this.
  forbid: '^\s*(import|from) (os|subprocess|socket|shutil|httpx2|time|random)\b'
  examples: {bad: ['import os', 'from time import monotonic'], good: ['import asyncio']}
- id: no-files
  message: Have the engine read or write the file.
  forbid: '(^|[\s(=])open\(|\.(read|write)_(text|bytes)\('
  examples: {bad: ['text = open(name).read()', 'path.write_text(text)'], good: ['read_verdict(text)']}
