locals {
  coordinators = {
    one   = { account = "plant", zone = "zone-a" }
    two   = { account = "plant", zone = "zone-b" }
    three = { account = "shared", zone = "zone-c" }
  }
}
