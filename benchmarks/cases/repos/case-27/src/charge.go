package give

func (s *Service) Charge(d Donation) error {
	for try := 0; try < 4; try++ {
		id, err := s.processor.Charge(d.Card, d.Amount, Reference(d.ID), Idempotency(d.ID))
		if err == nil {
			return s.ledger.Add(d.ID, id)
		}
		if !IsTimeout(err) {
			return err
		}
	}
	return ErrGaveUp
}
