def reserve(venue: Venue, seat: Seat, buyer: Buyer) = db.transaction { tx =>
  tx.run("SELECT set_config('app.venue', ?, true)", venue.id.toString)
  tx.run("SELECT pg_advisory_xact_lock(?)", seat.id)
  if (isFree(tx, seat)) Some(hold(tx, seat, buyer)) else None
}
