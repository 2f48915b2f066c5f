int main(void) {
    board_init();
    meter_start(load_total());
    for (;;) {
        wait_for_tick();
        display_show(meter_total());
        if (hour_elapsed()) store_total(meter_total());
    }
}
