- name: ledger-sync
  installs: 2200
  calls: /v2/export
  runs: nightly
- name: filewise-tax
  installs: 640
  calls: /v1/export
  runs: each January
- name: pension-upload
  installs: 900
  calls: /v2/export
  runs: monthly
