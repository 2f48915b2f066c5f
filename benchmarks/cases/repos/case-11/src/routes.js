router.get('/routes/:id', requireDriver, async (req, res) => {
  const route = await routes.find(req.params.id, req.driver);
  res.json({ stops: route.stops, line: route.points });
});
