/* Every bike reports, parked or ridden. */
#define REPORT_SECONDS 5

void report_task(void) {
    for (;;) {
        send_position(gps_read());
        sleep_seconds(REPORT_SECONDS);
    }
}
