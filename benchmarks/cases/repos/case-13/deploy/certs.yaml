- name: kiosk-api
  issuer: alderpost
  lifetime_days: 90
  renew_after_days: 60
