#include "eeprom.h"

#define TOTAL_PAGE 0

/* Called each hour. A hold-up capacitor lets a write finish after power is lost. */
void store_total(uint64_t watt_hours) {
    record_t record = { watt_hours, crc32(&watt_hours, sizeof watt_hours) };
    eeprom_write_page(TOTAL_PAGE, &record, sizeof record);
}
