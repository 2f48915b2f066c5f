// Runs each night over every invoice.
public class Verify(IInventory inventory, IInvoices invoices, IAlerts alerts)
{
    public async Task Run()
    {
        // The inventory is the provider's daily listing of names, sizes and checksums.
        await foreach (var row in inventory.Latest())
            if (row.Checksum != await invoices.ChecksumOf(row.Name))
                alerts.Raise(row.Name);
    }
}
