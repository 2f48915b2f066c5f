- id: council-check
  name: council check
  description: Fail when an accepted decision's evidence has changed, or its revisit date has come.
  entry: council check
  language: python
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  # Any file may be evidence, and a date comes without any file changing.
  always_run: true
  pass_filenames: false
- id: council-check-staged
  name: council check (staged)
  description: Fail when the staged change removes what an accepted decision rests on.
  entry: council check --staged
  language: python
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  always_run: true  # a deletion gives pre-commit no file
  pass_filenames: false
  verbose: true  # warnings do not fail, and would otherwise be hidden
