billing:
  at: "01:00"
  workers: 1
reminders:
  at: "09:30"
