module "invoices" {
  source        = "../modules/bucket"
  storage_class = "STANDARD"
  versioning    = true
  object_lock   = { mode = "COMPLIANCE", years = 10 }
}
