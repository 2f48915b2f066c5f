def bill(account, dry_run:)
  total = Rating.total(account)
  return Report.add(account, total) if dry_run

  Invoice.issue(account, total)
end
