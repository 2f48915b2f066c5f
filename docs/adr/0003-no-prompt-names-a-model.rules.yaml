# yaml-language-server: $schema=../rules.schema.json
directives:
- In a prompt, name a seat by its role, never by its model or family.
rules:
- id: no-model-in-prompt
  message: Name the seat by its role.
  forbid: '\{\{[^}]*\.(model|family)\b'
  examples: {bad: ['{{ seat.model.id }} wrote:', '{{ speech.family }}'], good: ['{{ seat.role }}', 'which model you are']}
