package main

import (
	"time"
	_ "time/tzdata"
)

func main() {
	zone := must(time.LoadLocation("Europe/Lisbon"))
	serve(fetchBusTimetable("https://feeds.transit.example"), zone)
}
