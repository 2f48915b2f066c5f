access:
  sample: 1.0
  retain_days: 90
errors:
  retain_days: 30
