public void Import(Stream file, IParser parser)
{
    using var transaction = db.Begin();
    var count = 0;
    foreach (var reading in parser.Readings(file)) { db.Insert(reading); count++; }
    if (count != parser.TrailerCount) throw new BadFileException();
    transaction.Commit();
}
