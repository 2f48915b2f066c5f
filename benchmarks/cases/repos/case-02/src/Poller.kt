class Poller(private val db: Db, private val carrier: Carrier) {
    // Carriers return a parcel's whole history on each poll.
    fun poll(parcel: Int) = carrier.history(parcel).forEach {
        db.execute(
            "INSERT INTO events (carrier_ref, parcel_id, status, seen_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            it.ref, parcel, it.status, it.time,
        )
    }
}
