router.get("/records/:id", requireUser, async (req, res) => {
  res.json(await records.find(req.tenant, req.params.id));
});

router.put("/records/:id", requireUser, async (req, res) => {
  await records.update(req.tenant, req.params.id, req.body);
  await history.add(req.user, req.params.id, "edit");
  res.sendStatus(204);
});
