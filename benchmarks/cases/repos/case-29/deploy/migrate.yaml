job: migrate
connects_to: bookings-db.internal.example  # set here, apart from the service
lock: session
runs: before each release
