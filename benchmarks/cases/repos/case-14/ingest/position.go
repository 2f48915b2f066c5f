package ingest

func (s *Server) Position(ctx context.Context, p Position) error {
	_, err := s.trips.Exec(ctx, "INSERT INTO positions VALUES ($1, $2, $3)", p.Bike, p.Point, p.Time)
	return err
}
