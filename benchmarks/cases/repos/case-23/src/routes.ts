app.get('/v1/export', auth, exportFixedWidth);
app.get('/v2/export', auth, exportJson);
app.get('/health', (_req, res) => res.send('ok'));
