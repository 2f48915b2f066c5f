# yaml-language-server: $schema=../rules.schema.json
directives:
- Never evaluate, unpickle or pass to a shell what a repository or a model supplies.
- Start a program with a list of arguments, and load YAML with a safe loader.
rules:
- id: no-eval
  message: Parse it as data.
  forbid: '(^|[\s(=])(eval|exec)\(|^\s*(import|from) (pickle|shelve)\b'
  in: ['councilkit/**/*.py', council.py]
  examples: {bad: ['value = eval(text)', 'import pickle'], good: ['ast.literal_eval(text)', 'create_subprocess_exec(*words)']}
- id: no-shell
  message: Pass a list of arguments.
  forbid: 'shell=True|\bos\.(system|popen)\(|create_subprocess_shell\('
  examples: {bad: ['subprocess.run(line, shell=True)', 'os.system(line)'], good: ['subprocess.run(["git", "status"])']}
- id: no-unsafe-yaml
  message: Use a safe loader.
  forbid: 'yaml\.(unsafe_load|full_load|C?(Unsafe|Full)?Loader)\b'
  examples: {bad: ['yaml.load(text, yaml.Loader)', 'yaml.unsafe_load(text)'], good: ['yaml.load(text, yaml.CSafeLoader)']}
