UPDATE jobs SET leased_until = now() + interval '30 seconds'
WHERE id IN (
  SELECT id FROM jobs
  WHERE due_at <= now() AND leased_until < now()
  ORDER BY due_at LIMIT 50 FOR UPDATE SKIP LOCKED
)
RETURNING *;
