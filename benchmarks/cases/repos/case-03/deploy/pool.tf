module "ingest" {
  source   = "../modules/pool"
  arch     = "x86_64"
  min_size = 12
  max_size = 90
  queue    = "ingest"
}
